/* str objects of every kind. */
#ifndef PYU_OBJECTS_STR_H
#define PYU_OBJECTS_STR_H

#include "base/interner.h"
#include "objects/object_reader.h"

enum { PYU_MAX_NAME_LENGTH = 1 << 24 };

typedef struct pyu_str {
    uint64_t data;   /* the address of the first character */
    uint64_t length; /* in characters; not yet bounded */
    uint32_t width;  /* bytes for each: 1 (Latin-1), 2 or 4 */
} pyu_str;

bool pyu_locate_str(pyu_object_reader *objects, uint64_t address, pyu_str *str, const char *what,
                    pyu_error *error);
/* Appends the first `count` characters as UTF-8, lone surrogates included. */
bool pyu_read_str(pyu_object_reader *objects, const pyu_str *str, uint64_t count, pyu_bytes *utf8,
                  const char *what, pyu_error *error);
/* Interns the whole string, which may be as long as PYU_MAX_NAME_LENGTH. */
bool pyu_intern_str(pyu_object_reader *objects, const pyu_str *str, pyu_interner *interner,
                    uint32_t *index, const char *what, pyu_error *error);
/* An object that is no string, or cannot be read, is unequal. Only a fatal error fails. */
bool pyu_str_equals(pyu_object_reader *objects, uint64_t address, const char *ascii, bool *equal,
                    pyu_error *error);

#endif
