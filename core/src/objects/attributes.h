/* All the attributes that an instance stores: its __slots__, and then its __dict__. */
#ifndef PYU_OBJECTS_ATTRIBUTES_H
#define PYU_OBJECTS_ATTRIBUTES_H

#include "objects/containers.h"
#include "objects/dict.h"

typedef struct pyu_attributes {
    uint64_t object;
    uint64_t next_type;   /* the next class whose slots are listed; 0 after the last */
    size_t bases;         /* how many were listed before it */
    uint64_t hidden_base; /* set it to leave out the slots of this class and of its bases */
    uint64_t members, next_slot;
    pyu_sequence slot_names;
    pyu_items items; /* lower its count to bound the walk */
} pyu_attributes;

bool pyu_attributes_open(pyu_object_reader *objects, uint64_t object, pyu_attributes *attributes,
                         pyu_error *error);
/* `*name` is 0 after the last. A slot that is not set is left out. */
bool pyu_attributes_next(pyu_object_reader *objects, pyu_attributes *attributes, uint64_t *name,
                         uint64_t *value, pyu_error *error);

#endif
