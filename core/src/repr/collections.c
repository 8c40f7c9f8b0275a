/* deque, OrderedDict and defaultdict. */
#include "objects/collections.h"
#include "repr/calls.h"

bool pyu_put_deque(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    pyu_deque deque;
    uint64_t shown = 0;
    if (!pyu_deque_open(printer->objects, object, &deque, &printer->error) ||
        !pyu_open_call(printer, class, "deque"))
        return false;
    if (pyu_is_cycle(printer))
        return pyu_put(printer, "[...])");
    if (!pyu_put(printer, "["))
        return false;
    for (; shown < deque.count && !pyu_is_full(printer); shown++) {
        uint64_t item = 0;
        if (!pyu_deque_next(printer->objects, &deque, &item, &printer->error) ||
            !pyu_put(printer, shown ? ", " : "") || !pyu_put_object(printer, item))
            return false;
    }
    return pyu_put_rest(printer, shown, deque.count) && pyu_put(printer, "]") &&
           (deque.max_length < 0 ||
            pyu_put_format(printer, ", maxlen=%" PRId64, deque.max_length)) &&
           pyu_close_call(printer, object, class);
}

static bool put_ordered_items(pyu_printer *printer, uint64_t object, pyu_ordered_items *ordered) {
    uint64_t shown = 0;
    for (; shown < ordered->count && !pyu_is_full(printer); shown++) {
        uint64_t key = 0;
        uint64_t value = 0;
        if (!pyu_ordered_next(printer->objects, ordered, &key, &value, &printer->error) ||
            !pyu_put(printer, shown ? ", " : "") || !pyu_put_object(printer, key) ||
            !pyu_put(printer, ": ") || !pyu_put_object(printer, value))
            return false;
    }
    return pyu_expect(printer, object, shown < ordered->count || !ordered->node) &&
           pyu_put_rest(printer, shown, ordered->count);
}

bool pyu_put_ordered_dict(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    pyu_ordered_items ordered;
    if (!pyu_ordered_open(printer->objects, object, &ordered, &printer->error) ||
        !pyu_open_call(printer, class, "OrderedDict"))
        return false;
    if (pyu_is_cycle(printer))
        return pyu_put(printer, "{...})");
    return (!ordered.count ||
            (pyu_put(printer, "{") && put_ordered_items(printer, object, &ordered) &&
             pyu_put(printer, "}"))) &&
           pyu_close_call(printer, object, class);
}

bool pyu_put_default_dict(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    uint64_t factory = 0;
    return pyu_peek_field(printer, pyu_end_of_dict(printer->layout, object), 0, &factory) &&
           pyu_open_call(printer, class, "defaultdict") &&
           (factory ? pyu_put_object(printer, factory) : pyu_put(printer, "None")) &&
           pyu_put(printer, ", ") && pyu_put_dict(printer, object, class) &&
           pyu_close_call(printer, object, class);
}
