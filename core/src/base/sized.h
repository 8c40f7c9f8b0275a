/* Public structs that begin with their own size. */
#ifndef PYU_BASE_SIZED_H
#define PYU_BASE_SIZED_H

#include <string.h>

/* Members that the caller's older header lacks become 0, as do all if `given` is NULL. */
static inline void pyu_copy_sized(void *copy, size_t size, const void *given) {
    memset(copy, 0, size);
    if (given) {
        size_t given_size = *(const size_t *)given;
        memcpy(copy, given, given_size < size ? given_size : size);
    }
}

#endif
