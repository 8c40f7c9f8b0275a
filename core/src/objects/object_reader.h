/* The target's objects: their types, and the simplest values. */
#ifndef PYU_OBJECTS_OBJECT_READER_H
#define PYU_OBJECTS_OBJECT_READER_H

#include "base/array.h"
#include "base/error.h"
#include "layout/layout.h"
#include "target/load.h"
#include "target/memory_reader.h"

/* Bits of tp_flags. A core file lacks the names of the built-in types, but has their flags. */
typedef enum pyu_type_flag {
    PYU_TYPE_INLINE_VALUES = 1 << 2,
    PYU_TYPE_MANAGED_DICT = 1 << 4,
    PYU_TYPE_HEAP = 1 << 9,
    PYU_TYPE_INT = 1 << 24,
    PYU_TYPE_LIST = 1 << 25,
    PYU_TYPE_TUPLE = 1 << 26,
    PYU_TYPE_BYTES = 1 << 27,
    PYU_TYPE_STR = 1 << 28,
    PYU_TYPE_DICT = 1 << 29,
    PYU_TYPE_EXCEPTION = 1 << 30,
} pyu_type_flag;
#define PYU_TYPE_CLASS (UINT64_C(1) << 31) /* too large for an enum */

typedef struct pyu_type {
    uint64_t address, flags;
    int64_t basic_size, item_size, dict_offset;
} pyu_type;

enum { PYU_KNOWN_TYPES = 16, PYU_MAX_BASES = 256 };

typedef struct pyu_object_reader {
    const pyu_layout *layout;
    pyu_memory_reader reader;
    pyu_type static_types[PYU_KNOWN_TYPES]; /* a cache: these never change or go away */
    uint64_t fields_read; /* a measure of work, for callers that set themselves a limit */
} pyu_object_reader;

/* For a stopped target. Both arguments must outlive it. */
pyu_object_reader pyu_object_reader_open(const pyu_target *target, const pyu_layout *layout);
void pyu_object_reader_free(pyu_object_reader *objects);

/* The word at an offset that the layout gives; 0 if the version lacks that field. */
bool pyu_read_field(pyu_object_reader *objects, uint64_t address, int32_t offset, uint64_t *word,
                    const char *what, pyu_error *error);

/* Shorthands whose errors speak of "the object". */
static inline bool pyu_read_member(pyu_object_reader *objects, uint64_t object, int32_t offset,
                                   uint64_t *word, pyu_error *error) {
    return pyu_read_field(objects, object, offset, word, "the object", error);
}

static inline bool pyu_read_part(pyu_object_reader *objects, uint64_t address, void *buffer,
                                 size_t size, pyu_error *error) {
    return pyu_read(&objects->reader, address, buffer, size, "the object", error);
}

static inline bool pyu_fail_damaged(pyu_error *error, uint64_t object) {
    return pyu_fail_corrupt(error, "the object", object, "is damaged");
}

bool pyu_read_type(pyu_object_reader *objects, uint64_t address, pyu_type *type, pyu_error *error);
bool pyu_read_type_of(pyu_object_reader *objects, uint64_t object, pyu_type *type,
                      pyu_error *error);
/* Whether the object is of this class, which may be 0, or has it in its chain of tp_base. */
bool pyu_is_instance(pyu_object_reader *objects, uint64_t object, uint64_t class, bool *is,
                     pyu_error *error);
/* Copies the first `extent` bytes of an object whose type must have `flag`. */
bool pyu_read_object(pyu_object_reader *objects, uint64_t address, pyu_type_flag flag,
                     int32_t extent, uint8_t copy[PYU_MAX_EXTENT], const char *what,
                     pyu_error *error);

enum { PYU_DIGIT_BITS = 30 };

typedef struct pyu_int {
    uint64_t digits, count; /* the address of the lowest uint32_t, and how many there are */
    bool negative;
} pyu_int;

bool pyu_locate_int(pyu_object_reader *objects, uint64_t address, pyu_int *number,
                    pyu_error *error);
/* An int from 0 to 2**64 - 1. */
bool pyu_read_unsigned(pyu_object_reader *objects, uint64_t address, uint64_t *value,
                       pyu_error *error);
/* Where the contents of a bytes object lie. */
bool pyu_locate_bytes(pyu_object_reader *objects, uint64_t address, uint64_t *data, uint64_t *size,
                      const char *what, pyu_error *error);

/* A freed object's count is 0, or the allocator's link to the next free block. No live count
 * reaches bit 32, and from 3.14 flags lie above bit 48. */
static inline bool pyu_is_live_count(uint64_t references) {
    return (uint32_t)references != 0 && (references >> 32 & 0xffff) == 0;
}

#endif
