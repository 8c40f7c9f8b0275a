/* tuple, list, dict, set and frozenset. */
#include "repr/printer.h"

enum { MAX_LOG2_ITEMS = 40 };

static bool put_comma(pyu_printer *printer, uint64_t shown) {
    return !shown || pyu_put(printer, ", ");
}

static bool put_rest(pyu_printer *printer, uint64_t shown, uint64_t count) {
    return shown >= count ||
           (put_comma(printer, shown) &&
            pyu_put_format(printer, "...<%" PRIu64 " item%s>", count, count == 1 ? "" : "s"));
}

bool pyu_locate_tuple(pyu_printer *printer, uint64_t tuple, pyu_sequence *sequence) {
    pyu_class class;
    *sequence = (pyu_sequence){.items = tuple + (uint64_t)printer->layout->tuple_items};
    return pyu_class_of(printer, tuple, &class) &&
           pyu_peek_field(printer, tuple, printer->layout->var_length, &sequence->count) &&
           ((class.shape == PYU_SHAPE_TUPLE && sequence->count >> MAX_LOG2_ITEMS == 0) ||
            pyu_reject(printer, tuple));
}

bool pyu_peek_item(pyu_printer *printer, const pyu_sequence *sequence, uint64_t index,
                   uint64_t *item) {
    return pyu_peek(printer, sequence->items + index * sizeof *item, item, sizeof *item);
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
    return put_rest(printer, shown, sequence->count);
}

/* A named tuple's class, or the base of that, has `_fields`. */
static bool find_fields(pyu_printer *printer, uint64_t type, pyu_sequence *fields) {
    uint64_t names = 0;
    for (int step = 0; step < 2 && !names; step++) {
        uint64_t dict = 0;
        if (!pyu_peek_field(printer, type, printer->layout->type_dict, &dict) ||
            !pyu_dict_get(printer->objects, dict, "_fields", &names, &printer->error) ||
            !pyu_peek_field(printer, type, printer->layout->type_base, &type))
            return false;
    }
    return names && pyu_locate_tuple(printer, names, fields);
}

bool pyu_put_tuple(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    pyu_sequence tuple;
    pyu_sequence fields;
    if (!pyu_locate_tuple(printer, object, &tuple) ||
        (class->is_subclass && !pyu_put_short_type_name(printer, class->type.address)))
        return false;
    if (pyu_is_cycle(printer))
        return pyu_put(printer, "(...)");
    bool is_named = class->is_subclass && find_fields(printer, class->type.address, &fields) &&
                    fields.count == tuple.count;
    if (!pyu_can_go_on(printer) || !pyu_put(printer, "("))
        return false;
    bool needs_comma = tuple.count == 1 && !is_named && !pyu_is_full(printer);
    return pyu_put_items(printer, &tuple, is_named ? &fields : NULL) &&
           pyu_put(printer, needs_comma ? ",)" : ")");
}

bool pyu_put_list(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    (void)class;
    const pyu_layout *layout = printer->layout;
    pyu_sequence list;
    uint64_t capacity = 0;
    if (pyu_is_cycle(printer))
        return pyu_put(printer, "[...]");
    if (!pyu_peek_field(printer, object, layout->var_length, &list.count) ||
        !pyu_peek_field(printer, object, layout->list_items, &list.items) ||
        !pyu_peek_field(printer, object, layout->list_capacity, &capacity))
        return false;
    if (list.count > capacity || list.count >> MAX_LOG2_ITEMS)
        return pyu_reject(printer, object);
    return pyu_put(printer, "[") && pyu_put_items(printer, &list, NULL) && pyu_put(printer, "]");
}

/* From 3.11, instances that share their keys each note the order in which they got them. */
bool pyu_order_items(pyu_printer *printer, pyu_ordered_items *cursor) {
    const pyu_layout *layout = printer->layout;
    uint64_t values = cursor->items.values;
    cursor->items.count = pyu_min(cursor->items.count, PYU_SCANNED_ENTRIES);
    cursor->has_order = values && layout->attribute_format != PYU_ATTRIBUTES_DICT;
    if (!cursor->has_order)
        return true;
    uint8_t header[2];
    if (layout->attribute_format == PYU_ATTRIBUTES_INLINE_VALUES) {
        /* The capacity and the size come before the values, and the order after them. */
        if (!pyu_peek(printer, values - (uint64_t)layout->values_start, header, sizeof header))
            return false;
        cursor->order_count = header[1];
        return pyu_peek(printer, values + header[0] * sizeof values, cursor->order, header[1]);
    }
    /* The size is two bytes before the values, and the order runs backwards from there. */
    if (!pyu_peek(printer, values - sizeof header, header, sizeof header))
        return false;
    cursor->order_count = header[0];
    for (size_t i = 0; i < cursor->order_count; i++) {
        if (!pyu_peek(printer, values - sizeof header - 1 - i, &cursor->order[i], 1))
            return false;
    }
    return true;
}

bool pyu_next_in_order(pyu_printer *printer, pyu_ordered_items *cursor, uint64_t *key,
                       uint64_t *value) {
    if (!cursor->has_order)
        return pyu_items_next(printer->objects, &cursor->items, key, value, &printer->error);
    *key = *value = 0;
    while (!*key && cursor->order_next < cursor->order_count) {
        pyu_items one = cursor->items;
        one.next = cursor->order[cursor->order_next++];
        one.count = pyu_min(one.count, one.next + 1);
        if (!pyu_items_next(printer->objects, &one, key, value, &printer->error))
            return false;
    }
    return true;
}

bool pyu_put_dict(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    (void)class;
    pyu_ordered_items cursor = {0};
    uint64_t count = 0;
    uint64_t shown = 0;
    if (pyu_is_cycle(printer))
        return pyu_put(printer, "{...}");
    if (!pyu_peek_field(printer, object, printer->layout->dict_used, &count) ||
        !pyu_dict_items(printer->objects, object, &cursor.items, &printer->error))
        return false;
    if (count > cursor.items.count)
        return pyu_reject(printer, object);
    if (!pyu_order_items(printer, &cursor) || !pyu_put(printer, "{"))
        return false;
    for (; shown < count && !pyu_is_full(printer); shown++) {
        uint64_t key = 0;
        uint64_t value = 0;
        if (!pyu_next_in_order(printer, &cursor, &key, &value))
            return false;
        if (!key)
            break;
        if (!put_comma(printer, shown) || !pyu_put_object(printer, key) ||
            !pyu_put(printer, ": ") || !pyu_put_object(printer, value))
            return false;
    }
    return put_rest(printer, shown, count) && pyu_put(printer, "}");
}

static bool put_members(pyu_printer *printer, uint64_t object, uint64_t count) {
    uint64_t mask = 0;
    uint64_t table = 0;
    uint64_t shown = 0;
    if (!pyu_peek_field(printer, object, printer->layout->set_mask, &mask) ||
        !pyu_peek_field(printer, object, printer->layout->set_table, &table))
        return false;
    if (mask >> MAX_LOG2_ITEMS || (mask & (mask + 1)) || count > mask + 1)
        return pyu_reject(printer, object);
    uint64_t slots = pyu_min(mask + 1, PYU_SCANNED_ENTRIES);
    for (uint64_t i = 0; i < slots && shown < count && !pyu_is_full(printer); i++) {
        struct {
            uint64_t key;
            int64_t hash; /* -1 once the key is removed */
        } entry;
        if (!pyu_peek(printer, table + i * sizeof entry, &entry, sizeof entry))
            return false;
        if (entry.key && entry.hash != -1 &&
            (!put_comma(printer, shown++) || !pyu_put_object(printer, entry.key)))
            return false;
    }
    return put_rest(printer, shown, count);
}

bool pyu_put_set(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    uint64_t count = 0;
    if (!pyu_peek_field(printer, object, printer->layout->set_used, &count))
        return false;
    bool is_cycle = pyu_is_cycle(printer);
    if (class->shape == PYU_SHAPE_SET && !class->is_subclass && count && !is_cycle)
        return pyu_put(printer, "{") && put_members(printer, object, count) &&
               pyu_put(printer, "}");
    if (!pyu_put_short_type_name(printer, class->type.address))
        return false;
    if (is_cycle || !count)
        return pyu_put(printer, is_cycle ? "(...)" : "()");
    return pyu_put(printer, "({") && put_members(printer, object, count) && pyu_put(printer, "})");
}
