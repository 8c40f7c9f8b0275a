/* range and slice. */
#include "repr/printer.h"

bool pyu_put_range(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    (void)class;
    uint64_t bounds[3];
    pyu_int step;
    uint32_t digit = 0;
    if (!pyu_peek_body(printer, object, bounds, sizeof bounds) ||
        !pyu_locate_int(printer->objects, bounds[2], &step, &printer->error) ||
        !pyu_peek(printer, step.digits, &digit, sizeof digit))
        return false;
    bool is_one = step.count == 1 && !step.negative && digit == 1;
    return pyu_put(printer, "range(") && pyu_put_object(printer, bounds[0]) &&
           pyu_put(printer, ", ") && pyu_put_object(printer, bounds[1]) &&
           (is_one || (pyu_put(printer, ", ") && pyu_put_object(printer, bounds[2]))) &&
           pyu_put(printer, ")");
}

bool pyu_put_slice(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    (void)class;
    pyu_sequence bounds = {.items = pyu_body_of(printer->layout, object), .count = 3};
    return pyu_put(printer, "slice(") && pyu_put_items(printer, &bounds, NULL) &&
           pyu_put(printer, ")");
}
