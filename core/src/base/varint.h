/* Unsigned LEB128: seven bits a byte, the lowest first. */
#ifndef PYU_BASE_VARINT_H
#define PYU_BASE_VARINT_H

#include <stddef.h>
#include <stdint.h>

enum { PYU_VARINT_MAX = 10 };

/* Returns the end of what it stored. */
static inline uint8_t *pyu_varint_put(uint8_t *to, uint64_t value) {
    for (; value > 0x7f; value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    *to++ = (uint8_t)value;
    return to;
}

/* Returns the number's end, or NULL if it runs past `end` or past 64 bits. */
static inline const uint8_t *pyu_varint_get(const uint8_t *from, const uint8_t *end,
                                            uint64_t *value) {
    uint64_t sum = 0;
    for (unsigned shift = 0; from < end && (shift < 63 || *from <= 1); shift += 7) {
        sum |= (uint64_t)(*from & 0x7f) << shift;
        if (*from++ < 0x80) {
            *value = sum;
            return from;
        }
    }
    return NULL;
}

#endif
