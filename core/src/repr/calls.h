/* For values that read as `Name(arguments)` or `<Name state>`. A subclass shows its own name, and
 * its attributes at the end. */
#ifndef PYU_REPR_CALLS_H
#define PYU_REPR_CALLS_H

#include "repr/printer.h"

/* `name`, or that of the subclass. */
bool pyu_put_own_name(pyu_printer *printer, const pyu_class *class, const char *name);
bool pyu_open_call(pyu_printer *printer, const pyu_class *class, const char *name);
/* Goes before an argument, and does nothing before the first. */
bool pyu_put_comma(pyu_printer *printer);
bool pyu_close_call(pyu_printer *printer, uint64_t object, const pyu_class *class);
/* All the attributes, whether or not the class is a subclass, and ">". */
bool pyu_close_brackets(pyu_printer *printer, uint64_t object);
/* Ends a list of items that was cut. */
bool pyu_put_rest(pyu_printer *printer, uint64_t shown, uint64_t count);
/* Text that is not in the target, as a str. */
bool pyu_put_points(pyu_printer *printer, const uint32_t *points, uint64_t length);
bool pyu_put_complex_parts(pyu_printer *printer, double real, double imaginary);

/* A slot or an item of __dict__. Fails if the object has none of that name. */
bool pyu_require_attribute(pyu_printer *printer, uint64_t object, const char *name,
                           uint64_t *value);

static inline bool pyu_expect_kind(pyu_printer *printer, uint64_t object, pyu_kind kind) {
    pyu_class class;
    return pyu_peek_class(printer, object, &class) &&
           pyu_expect(printer, object, class.kind == kind);
}

#endif
