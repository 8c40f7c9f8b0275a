/* deque and OrderedDict, whose structs are in no header. Counts are the target's claims: the caller
 * bounds its own walk. */
#ifndef PYU_OBJECTS_COLLECTIONS_H
#define PYU_OBJECTS_COLLECTIONS_H

#include "objects/dict.h"

/* A cursor from left to right. */
typedef struct pyu_deque {
    uint64_t count;
    int64_t max_length; /* -1 for none */
    uint64_t block, index;
} pyu_deque;

bool pyu_deque_open(pyu_object_reader *objects, uint64_t object, pyu_deque *deque,
                    pyu_error *error);
/* Call it at most `count` times. */
bool pyu_deque_next(pyu_object_reader *objects, pyu_deque *deque, uint64_t *item, pyu_error *error);

/* A cursor in the OrderedDict's own order, which move_to_end makes differ from its dict's. */
typedef struct pyu_ordered_items {
    uint64_t count;
    uint64_t node, previous;
    pyu_items items;
    uint64_t indices, slots; /* the dict's hash table */
} pyu_ordered_items;

bool pyu_ordered_open(pyu_object_reader *objects, uint64_t object, pyu_ordered_items *ordered,
                      pyu_error *error);
/* Call it at most `count` times. */
bool pyu_ordered_next(pyu_object_reader *objects, pyu_ordered_items *ordered, uint64_t *key,
                      uint64_t *value, pyu_error *error);

/* Where the members of a dict's subclass begin. */
static inline uint64_t pyu_end_of_dict(const pyu_layout *layout, uint64_t object) {
    return object + (uint64_t)layout->dict_values + sizeof object;
}

#endif
