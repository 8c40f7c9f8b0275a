/* Looking into dicts and sets by hash, as the interpreter does. */
#ifndef PYU_OBJECTS_HASH_TABLES_H
#define PYU_OBJECTS_HASH_TABLES_H

#include "objects/object_reader.h"

typedef PYU_ARRAY(uint64_t) pyu_addresses;

/* Appends the key and the value of each item whose key has this hash. */
bool pyu_probe_dict(pyu_object_reader *objects, uint64_t dict, uint64_t hash, pyu_addresses *found,
                    pyu_error *error);
/* Appends each member that has this hash. */
bool pyu_probe_set(pyu_object_reader *objects, uint64_t set, uint64_t hash, pyu_addresses *found,
                   pyu_error *error);

#endif
