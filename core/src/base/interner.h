/* Builds a pyu_catalog, giving equal strings and equal locations one index. A zeroed one is empty.
 */
#ifndef PYU_BASE_INTERNER_H
#define PYU_BASE_INTERNER_H

#include "base/array.h"
#include "base/map.h"

typedef struct pyu_interner {
    pyu_bytes text;
    PYU_ARRAY(uint64_t) string_starts;
    PYU_ARRAY(pyu_location) locations;
    PYU_ARRAY(uint64_t) codes; /* one for each location */
    pyu_map string_index, location_index;
} pyu_interner;

bool pyu_intern_string(pyu_interner *interner, const void *text, size_t size, uint32_t *index,
                       pyu_error *error);
bool pyu_intern_location(pyu_interner *interner, pyu_location location, uint32_t *index,
                         pyu_error *error);
/* Records that the code object at this address runs at a location. */
void pyu_note_code(pyu_interner *interner, uint32_t location, uint64_t code);
/* Whether it is in this function, of any class, in a file whose path ends so. */
bool pyu_location_is_in(const pyu_interner *interner, uint32_t location, const char *file,
                        const char *function);
/* Good until the next string or location is added. */
pyu_catalog pyu_interner_catalog(const pyu_interner *interner);
void pyu_interner_free(pyu_interner *interner);

uint64_t pyu_hash_bytes(uint64_t seed, const void *data, size_t size);

#endif
