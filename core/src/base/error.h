/* Filling a pyu_error. */
#ifndef PYU_BASE_ERROR_H
#define PYU_BASE_ERROR_H

#include "pyunwind.h"

void pyu_error_set(pyu_error *error, pyu_status status, uint64_t address, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* These are false, so that `return PYU_FAIL(...)` reports and fails in one step. They are macros
 * because static analysis does not follow a variadic function to its result. */
#define PYU_FAIL(...) (pyu_error_set(__VA_ARGS__), false)
#define PYU_FAIL_MEMORY(error) PYU_FAIL(error, PYU_NO_MEMORY, 0, "out of memory")

/* Whether the error ends the whole operation, and not only the reading of one object. */
static inline bool pyu_error_is_fatal(const pyu_error *error) {
    return error->status == PYU_NO_MEMORY || error->status == PYU_CANCELLED;
}

#endif
