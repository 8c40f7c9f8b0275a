/* Attributes, and the objects that are known by them: instances and exceptions. */
#include "objects/attributes.h"
#include "objects/str.h"
#include "repr/calls.h"

/* An object graph is wide: any deeper, and the first attribute would crowd out the rest. */
enum { MAX_OPEN_INSTANCES = 2 };
enum { MAX_SEARCHED_ATTRIBUTES = 256 };

typedef struct listing {
    const char *separator;
    uint64_t hidden_base;
    size_t count;
    bool is_cut, needs_separator;
} listing;

static bool put_separator(pyu_printer *printer, listing *list) {
    bool is_needed = list->needs_separator;
    list->needs_separator = true;
    return !is_needed || pyu_put(printer, list->separator);
}

static bool put_attribute(pyu_printer *printer, listing *list, uint64_t name, uint64_t value) {
    list->count++;
    list->is_cut = pyu_is_full(printer) || printer->open_instances > MAX_OPEN_INSTANCES ||
                   pyu_is_cycle(printer);
    if (list->is_cut)
        return put_separator(printer, list) && pyu_put(printer, "...");
    return put_separator(printer, list) &&
           (pyu_put_bare_str(printer, name, PYU_TEXT_CHARACTERS) ||
            (pyu_can_go_on(printer) && pyu_put_object(printer, name))) &&
           pyu_put(printer, "=") && pyu_put_object(printer, value);
}

static bool put_attributes(pyu_printer *printer, uint64_t object, listing *list) {
    pyu_attributes attributes;
    if (!pyu_attributes_open(printer->objects, object, &attributes, &printer->error))
        return false;
    attributes.hidden_base = list->hidden_base;
    bool has_more = attributes.items.count > PYU_SCANNED_ENTRIES;
    if (has_more)
        attributes.items.count = PYU_SCANNED_ENTRIES;
    while (!list->is_cut) {
        uint64_t name = 0;
        uint64_t value = 0;
        if (!pyu_attributes_next(printer->objects, &attributes, &name, &value, &printer->error))
            return false;
        if (!name)
            return !has_more || (put_separator(printer, list) && pyu_put(printer, "..."));
        if (!put_attribute(printer, list, name, value))
            return false;
    }
    return true;
}

static bool put_state(pyu_printer *printer, uint64_t object, listing *list) {
    printer->open_instances++;
    bool ok = put_attributes(printer, object, list);
    printer->open_instances--;
    return ok;
}

bool pyu_require_attribute(pyu_printer *printer, uint64_t object, const char *name,
                           uint64_t *value) {
    pyu_attributes attributes;
    if (!pyu_attributes_open(printer->objects, object, &attributes, &printer->error))
        return false;
    bool found = false;
    attributes.items.count = pyu_min(attributes.items.count, MAX_SEARCHED_ATTRIBUTES);
    for (size_t i = 0; !found && i < MAX_SEARCHED_ATTRIBUTES; i++) {
        uint64_t key = 0;
        if (!pyu_attributes_next(printer->objects, &attributes, &key, value, &printer->error))
            return false;
        if (!key)
            break;
        if (!pyu_str_equals(printer->objects, key, name, &found, &printer->error))
            return false;
    }
    return pyu_expect(printer, object, found);
}

static bool is_subclass(const pyu_class *class) {
    return class->library ? class->type.address != class->library_type.address : class->is_subclass;
}

bool pyu_put_own_name(pyu_printer *printer, const pyu_class *class, const char *name) {
    return is_subclass(class) ? pyu_put_short_type_name(printer, class->type.address)
                              : pyu_put(printer, name);
}

bool pyu_open_call(pyu_printer *printer, const pyu_class *class, const char *name) {
    return pyu_put_own_name(printer, class, name) && pyu_put(printer, "(");
}

static bool has_arguments(const pyu_printer *printer) {
    return printer->out->items[printer->out->count - 1] != '(';
}

bool pyu_put_comma(pyu_printer *printer) {
    return !has_arguments(printer) || pyu_put(printer, ", ");
}

bool pyu_close_call(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    listing list = {
        .separator = ", ",
        .hidden_base = class->library_type.address,
        .needs_separator = has_arguments(printer),
    };
    return (!is_subclass(class) || put_state(printer, object, &list)) && pyu_put(printer, ")");
}

bool pyu_close_brackets(pyu_printer *printer, uint64_t object) {
    listing list = {.separator = " ", .needs_separator = true};
    return put_state(printer, object, &list) && pyu_put(printer, ">");
}

bool pyu_put_instance(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    listing list = {.separator = " ", .needs_separator = true};
    bool ok = pyu_put(printer, "<") && pyu_put_type_name(printer, class->type.address) &&
              put_state(printer, object, &list);
    return ok && (list.count ? pyu_put(printer, ">")
                             : pyu_put_format(printer, " object at 0x%" PRIx64 ">", object));
}

/* PyOSErrorObject ends with filename, filename2 and a count. Neither name is among its `args`. */
static bool put_file_names(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    static const char *const labels[] = {"filename=", "filename2="};
    uint64_t names[3];
    bool ok = pyu_peek(printer, object + (uint64_t)class->library_type.basic_size - sizeof names,
                       names, sizeof names);
    for (size_t i = 0; ok && i < PYU_COUNT_OF(labels); i++)
        ok = !names[i] || (pyu_put_comma(printer) && pyu_put(printer, labels[i]) &&
                           pyu_put_object(printer, names[i]));
    return ok;
}

bool pyu_put_exception(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    pyu_sequence args;
    if (!pyu_put_short_type_name(printer, class->type.address) ||
        !pyu_locate_tuple_member(printer->objects, object, printer->layout->exception_args, &args,
                                 &printer->error))
        return false;
    /* With one argument, Python goes round a cycle until it meets a container again. */
    if (args.count > 1 && pyu_is_cycle(printer))
        return pyu_put(printer, "(...)");
    if (!pyu_put(printer, "(") || !pyu_put_items(printer, &args, NULL) ||
        (class->library == PYU_LIBRARY_OS_ERROR && !put_file_names(printer, object, class)))
        return false;
    /* repr leaves out the attributes, but they often hold all that there is to know. */
    listing list = {.separator = ", ", .needs_separator = has_arguments(printer)};
    return put_state(printer, object, &list) && pyu_put(printer, ")");
}
