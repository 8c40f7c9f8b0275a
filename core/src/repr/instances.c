/* Exceptions, and objects that are known only by their attributes. */
#include "repr/printer.h"

/* An object graph is wide: any deeper, and the first attribute would crowd out the rest. */
enum { MAX_OPEN_INSTANCES = 2, MAX_BASES = 64, MAX_SLOTS = 4096 };
enum { MEMBER_SIZE = 40, MEMBER_OFFSET = 16 }; /* PyMemberDef, which is in the stable ABI */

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

/* A class keeps the names of its own slots in the order of its members. */
static bool put_own_slots(pyu_printer *printer, uint64_t object, uint64_t type, listing *list) {
    uint64_t tuple = 0;
    uint64_t members = 0;
    pyu_sequence names = {0};
    if (!pyu_peek_field(printer, type, printer->layout->heap_type_slots, &tuple) ||
        !pyu_peek_field(printer, type, printer->layout->type_members, &members) ||
        (tuple && !pyu_locate_tuple(printer, tuple, &names)))
        return false;
    for (uint64_t i = 0; i < pyu_min(names.count, MAX_SLOTS) && !list->is_cut; i++) {
        uint64_t name = 0;
        uint64_t offset = 0;
        uint64_t value = 0;
        if (!pyu_peek_item(printer, &names, i, &name) ||
            !pyu_peek_field(printer, members + i * MEMBER_SIZE, MEMBER_OFFSET, &offset) ||
            !pyu_peek(printer, object + offset, &value, sizeof value) ||
            (value && !put_attribute(printer, list, name, value)))
            return false;
    }
    return true;
}

static bool put_slots(pyu_printer *printer, uint64_t object, pyu_type type, listing *list) {
    for (size_t step = 0; step < MAX_BASES && (type.flags & PYU_TYPE_HEAP); step++) {
        uint64_t base = 0;
        if (!put_own_slots(printer, object, type.address, list) ||
            !pyu_peek_field(printer, type.address, printer->layout->type_base, &base) ||
            !pyu_read_type(printer->objects, base, &type, &printer->error))
            return false;
    }
    return true;
}

static bool put_attributes(pyu_printer *printer, uint64_t object, listing *list) {
    pyu_ordered_items cursor = {0};
    if (!pyu_attribute_items(printer->objects, object, &cursor.items, &printer->error))
        return false;
    bool is_vast = cursor.items.count > PYU_SCANNED_ENTRIES;
    if (!pyu_order_items(printer, &cursor))
        return false;
    while (!list->is_cut) {
        uint64_t name = 0;
        uint64_t value = 0;
        if (!pyu_next_in_order(printer, &cursor, &name, &value))
            return false;
        if (!name)
            return !is_vast || (put_separator(printer, list) && pyu_put(printer, "..."));
        if (!put_attribute(printer, list, name, value))
            return false;
    }
    return true;
}

static bool put_state(pyu_printer *printer, uint64_t object, pyu_type type, listing *list) {
    printer->open_instances++;
    bool ok = put_slots(printer, object, type, list) && put_attributes(printer, object, list);
    printer->open_instances--;
    return ok;
}

bool pyu_put_instance(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    listing list = {.separator = " ", .needs_separator = true};
    bool ok = pyu_put(printer, "<") && pyu_put_type_name(printer, class->type.address) &&
              put_state(printer, object, class->type, &list);
    return ok && (list.count ? pyu_put(printer, ">")
                             : pyu_put_format(printer, " object at 0x%" PRIx64 ">", object));
}

bool pyu_put_exception(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    uint64_t tuple = 0;
    pyu_sequence args = {0};
    if (!pyu_put_short_type_name(printer, class->type.address) ||
        !pyu_peek_field(printer, object, printer->layout->exception_args, &tuple) ||
        (tuple && !pyu_locate_tuple(printer, tuple, &args)))
        return false;
    /* With one argument, Python goes round a cycle until it meets a container again. */
    if (args.count > 1 && pyu_is_cycle(printer))
        return pyu_put(printer, "(...)");
    /* repr leaves out the attributes, but they often hold all that there is to know. */
    listing list = {.separator = ", ", .needs_separator = args.count > 0};
    return pyu_put(printer, "(") && pyu_put_items(printer, &args, NULL) &&
           put_state(printer, object, class->type, &list) && pyu_put(printer, ")");
}
