/* tuple, list, dict, set and frozenset. */
#include "repr/calls.h"

static bool put_comma(pyu_printer *printer, uint64_t shown) {
    return !shown || pyu_put(printer, ", ");
}

bool pyu_put_rest(pyu_printer *printer, uint64_t shown, uint64_t count) {
    return shown >= count ||
           (put_comma(printer, shown) &&
            pyu_put_format(printer, "...<%" PRIu64 " item%s>", count, count == 1 ? "" : "s"));
}

static bool put_label(pyu_printer *printer, const pyu_sequence *labels, uint64_t index) {
    uint64_t label = 0;
    return !labels ||
           (pyu_peek_item(printer, labels, index, &label) &&
            pyu_put_bare_str(printer, label, PYU_TEXT_CHARACTERS) && pyu_put(printer, "="));
}

bool pyu_put_items(pyu_printer *printer, const pyu_sequence *sequence, const pyu_sequence *labels) {
    uint64_t shown = 0;
    for (; shown < sequence->count && !pyu_is_full(printer); shown++) {
        uint64_t item = 0;
        if (!pyu_peek_item(printer, sequence, shown, &item) || !put_comma(printer, shown) ||
            !put_label(printer, labels, shown) || !pyu_put_object(printer, item))
            return false;
    }
    return pyu_put_rest(printer, shown, sequence->count);
}

/* A named tuple's class, or the base of that, has `_fields`. */
static bool find_fields(pyu_printer *printer, uint64_t type, pyu_sequence *fields) {
    uint64_t names = 0;
    for (int step = 0; step < 2 && !names; step++) {
        if (!pyu_class_get(printer->objects, type, "_fields", &names, &printer->error) ||
            !pyu_peek_field(printer, type, printer->layout->type_base, &type))
            return false;
    }
    pyu_class class;
    return names && pyu_peek_class(printer, names, &class) && class.kind == PYU_KIND_TUPLE &&
           pyu_locate_sequence(printer->objects, names, fields, &printer->error);
}

bool pyu_put_tuple(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    pyu_sequence tuple;
    pyu_sequence fields;
    if (!pyu_locate_sequence(printer->objects, object, &tuple, &printer->error) ||
        (class->is_subclass && !pyu_put_short_type_name(printer, class->type.address)))
        return false;
    if (pyu_is_cycle(printer))
        return pyu_put(printer, "(...)");
    bool is_named = class->is_subclass && find_fields(printer, class->type.address, &fields) &&
                    fields.count == tuple.count;
    if (!pyu_can_go_on(printer) || !pyu_put(printer, "("))
        return false;
    bool needs_comma = tuple.count == 1 && !is_named && !pyu_is_full(printer);
    if (!pyu_put_items(printer, &tuple, is_named ? &fields : NULL))
        return false;
    size_t end = printer->out->count;
    if (!pyu_close_call(printer, object, class))
        return false;
    if (!needs_comma || printer->out->count > end + 1) /* an attribute has brought one */
        return true;
    printer->out->count = end;
    return pyu_put(printer, ",)");
}

bool pyu_put_list(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    (void)class;
    pyu_sequence list;
    if (pyu_is_cycle(printer))
        return pyu_put(printer, "[...]");
    return pyu_locate_sequence(printer->objects, object, &list, &printer->error) &&
           pyu_put(printer, "[") && pyu_put_items(printer, &list, NULL) && pyu_put(printer, "]");
}

bool pyu_put_dict(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    (void)class;
    pyu_items items;
    uint64_t count = 0;
    uint64_t shown = 0;
    if (pyu_is_cycle(printer))
        return pyu_put(printer, "{...}");
    if (!pyu_peek_field(printer, object, printer->layout->dict_used, &count) ||
        !pyu_dict_items(printer->objects, object, &items, &printer->error))
        return false;
    if (count > items.capacity)
        return pyu_fail_damaged(&printer->error, object);
    items.count = pyu_min(items.count, pyu_most_scanned(printer));
    if (!pyu_put(printer, "{"))
        return false;
    for (; shown < count && !pyu_is_full(printer); shown++) {
        uint64_t key = 0;
        uint64_t value = 0;
        if (!pyu_items_next(printer->objects, &items, &key, &value, &printer->error))
            return false;
        if (!key)
            break;
        if (!put_comma(printer, shown) || !pyu_put_object(printer, key) ||
            !pyu_put(printer, ": ") || !pyu_put_object(printer, value))
            return false;
    }
    return pyu_put_rest(printer, shown, count) && pyu_put(printer, "}");
}

static bool put_members(pyu_printer *printer, pyu_set *set) {
    uint64_t shown = 0;
    set->slots = pyu_min(set->slots, pyu_most_scanned(printer));
    for (; shown < set->count && !pyu_is_full(printer); shown++) {
        uint64_t member = 0;
        if (!pyu_set_next(printer->objects, set, &member, &printer->error))
            return false;
        if (!member)
            break;
        if (!put_comma(printer, shown) || !pyu_put_object(printer, member))
            return false;
    }
    return pyu_put_rest(printer, shown, set->count);
}

bool pyu_put_set(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    pyu_set set;
    if (!pyu_set_open(printer->objects, object, &set, &printer->error))
        return false;
    bool is_cycle = pyu_is_cycle(printer);
    if (class->kind == PYU_KIND_SET && !class->is_subclass && set.count && !is_cycle)
        return pyu_put(printer, "{") && put_members(printer, &set) && pyu_put(printer, "}");
    if (!pyu_put_short_type_name(printer, class->type.address))
        return false;
    if (is_cycle)
        return pyu_put(printer, "(...)");
    return pyu_put(printer, "(") &&
           (!set.count ||
            (pyu_put(printer, "{") && put_members(printer, &set) && pyu_put(printer, "}"))) &&
           pyu_close_call(printer, object, class);
}
