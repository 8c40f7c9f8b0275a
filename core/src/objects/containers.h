/* Tuples, lists and sets. Their counts are the target's claims: the caller bounds its own walk. */
#ifndef PYU_OBJECTS_CONTAINERS_H
#define PYU_OBJECTS_CONTAINERS_H

#include "objects/object_reader.h"

typedef struct pyu_sequence {
    uint64_t items, count;
} pyu_sequence;

/* A tuple or a list. */
bool pyu_locate_sequence(pyu_object_reader *objects, uint64_t object, pyu_sequence *sequence,
                         pyu_error *error);
/* The tuple in a member of an object. It is empty if the member is NULL, or the version lacks it.
 */
bool pyu_locate_tuple_member(pyu_object_reader *objects, uint64_t object, int32_t offset,
                             pyu_sequence *tuple, pyu_error *error);

static inline bool pyu_sequence_item(pyu_object_reader *objects, const pyu_sequence *sequence,
                                     uint64_t index, uint64_t *item, pyu_error *error) {
    return pyu_read_member(objects, sequence->items + index * sizeof *item, 0, item, error);
}

/* A cursor over a set or a frozenset. Lower `slots` to bound the walk. */
typedef struct pyu_set {
    uint64_t count; /* of members */
    uint64_t table, slots, next;
} pyu_set;

bool pyu_set_open(pyu_object_reader *objects, uint64_t object, pyu_set *set, pyu_error *error);
/* `*member` is 0 after the last. */
bool pyu_set_next(pyu_object_reader *objects, pyu_set *set, uint64_t *member, pyu_error *error);

#endif
