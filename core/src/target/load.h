/* Fields of a copied struct. The layout guarantees that its offsets lie inside the copy. */
#ifndef PYU_TARGET_LOAD_H
#define PYU_TARGET_LOAD_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the host must be little-endian");

/* A negative offset is a field that this version lacks, which reads as 0. */
static inline uint64_t pyu_load_word(const uint8_t *copy, int32_t offset) {
    uint64_t value = 0;
    if (offset >= 0)
        memcpy(&value, copy + offset, sizeof value);
    return value;
}

static inline int32_t pyu_load_int(const uint8_t *copy, int32_t offset) {
    int32_t value = 0;
    if (offset >= 0)
        memcpy(&value, copy + offset, sizeof value);
    return value;
}

static inline uint8_t pyu_load_byte(const uint8_t *copy, int32_t offset) {
    return offset >= 0 ? copy[offset] : 0;
}

/* Whether a word can be the address of a struct in user space. */
static inline bool pyu_is_pointer(uint64_t word) {
    return word >= 4096 && word % 8 == 0 && word >> 63 == 0;
}

#endif
