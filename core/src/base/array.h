/* Growable arrays. A zeroed one is empty. */
#ifndef PYU_BASE_ARRAY_H
#define PYU_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define PYU_ARRAY(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

typedef PYU_ARRAY(uint8_t) pyu_bytes;

/* `items` is the address of the array's pointer. On failure the array is unchanged. */
bool pyu_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);
bool pyu_bytes_append(pyu_bytes *bytes, const void *data, size_t size);

/* False when memory runs out. They evaluate their arguments more than once. */
#define PYU_RESERVE(array, wanted)                                                                 \
    ((wanted) <= (array).capacity ||                                                               \
     pyu_array_grow((void *)&(array).items, &(array).capacity, wanted, sizeof *(array).items))
#define PYU_PUSH(array, item)                                                                      \
    (PYU_RESERVE(array, (array).count + 1) && ((array).items[(array).count++] = (item), true))

#define PYU_COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof *(fixed_array))

static inline uint64_t pyu_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t pyu_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

#endif
