/* Public structs that begin with their own size. pyunwind.h has the rules. */
#ifndef PYU_BASE_SIZED_H
#define PYU_BASE_SIZED_H

#include "base/error.h"

#include <string.h>

/* The size of a struct in the first release that had it, when it ended with `last`. */
#define PYU_SIZE_THROUGH(type, last)                                                               \
    ((offsetof(type, last) + sizeof((type *)0)->last + _Alignof(type) - 1) / _Alignof(type) *      \
     _Alignof(type))

bool pyu_check_size(size_t given_size, size_t first_size, const char *type, pyu_error *error);
bool pyu_copy_sized(void *copy, size_t size, const void *given, size_t first_size, const char *type,
                    pyu_error *error);

/* Members that the caller's older header lacks become 0, as do all after a failure or if `given` is
 * NULL. `last` is as above, and never changes. */
#define PYU_COPY_SIZED(type, last, copy, given, error)                                             \
    pyu_copy_sized(copy, sizeof(type), given, PYU_SIZE_THROUGH(type, last), #type, error)

#endif
