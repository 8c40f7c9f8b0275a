/* Exceptions, and objects that are known only by their attributes. */
#include "objects/attributes.h"
#include "repr/printer.h"

/* An object graph is wide: any deeper, and the first attribute would crowd out the rest. */
enum { MAX_OPEN_INSTANCES = 2 };

typedef struct listing {
    const char *separator;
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

bool pyu_put_instance(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    listing list = {.separator = " ", .needs_separator = true};
    bool ok = pyu_put(printer, "<") && pyu_put_type_name(printer, class->type.address) &&
              put_state(printer, object, &list);
    return ok && (list.count ? pyu_put(printer, ">")
                             : pyu_put_format(printer, " object at 0x%" PRIx64 ">", object));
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
    /* repr leaves out the attributes, but they often hold all that there is to know. */
    listing list = {.separator = ", ", .needs_separator = args.count > 0};
    return pyu_put(printer, "(") && pyu_put_items(printer, &args, NULL) &&
           put_state(printer, object, &list) && pyu_put(printer, ")");
}
