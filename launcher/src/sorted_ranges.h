/* Searches an array of address ranges that is sorted by their starts. */
#ifndef PYU_SORTED_RANGES_H
#define PYU_SORTED_RANGES_H

#include <stddef.h>
#include <stdint.h>

/* The index of the first range that starts above the address. Each range is a struct of `size`
 * bytes, whose first member is its start. */
static inline size_t pyu_range_after(const void *ranges, size_t count, size_t size,
                                     uint64_t address) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const void *range = (const char *)ranges + middle * size;
        if (*(const uint64_t *)range <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
