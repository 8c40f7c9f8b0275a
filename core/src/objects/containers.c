#include "objects/containers.h"

enum { MAX_LOG2_ITEMS = 40, SET_ENTRY_SIZE = 16, SET_ENTRY_KEY = 0, SET_ENTRY_HASH = 8 };

bool pyu_locate_sequence(pyu_object_reader *objects, uint64_t object, pyu_sequence *sequence,
                         pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    pyu_type type;
    uint64_t capacity = UINT64_MAX;
    *sequence = (pyu_sequence){.items = object + (uint64_t)layout->tuple_items};
    if (!pyu_read_type_of(objects, object, &type, error) ||
        !pyu_read_member(objects, object, layout->var_length, &sequence->count, error))
        return false;
    if ((type.flags & PYU_TYPE_LIST) &&
        (!pyu_read_member(objects, object, layout->list_items, &sequence->items, error) ||
         !pyu_read_member(objects, object, layout->list_capacity, &capacity, error)))
        return false;
    return ((type.flags & (PYU_TYPE_LIST | PYU_TYPE_TUPLE)) && sequence->count <= capacity &&
            sequence->count >> MAX_LOG2_ITEMS == 0) ||
           pyu_fail_corrupt(error, "the sequence", object, "has the wrong type or size");
}

bool pyu_locate_tuple_member(pyu_object_reader *objects, uint64_t object, int32_t offset,
                             pyu_sequence *tuple, pyu_error *error) {
    uint64_t address = 0;
    *tuple = (pyu_sequence){0};
    return pyu_read_member(objects, object, offset, &address, error) &&
           (!address || pyu_locate_sequence(objects, address, tuple, error));
}

bool pyu_set_open(pyu_object_reader *objects, uint64_t object, pyu_set *set, pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    const char *what = "the set";
    uint64_t mask = 0;
    *set = (pyu_set){0};
    if (!pyu_read_field(objects, object, layout->set_mask, &mask, what, error) ||
        !pyu_read_field(objects, object, layout->set_used, &set->count, what, error) ||
        !pyu_read_field(objects, object, layout->set_table, &set->table, what, error))
        return false;
    if (mask >> MAX_LOG2_ITEMS || (mask & (mask + 1)) || set->count > mask + 1)
        return pyu_fail_corrupt(error, what, object, "has an impossible size");
    set->slots = mask + 1;
    return true;
}

bool pyu_set_next(pyu_object_reader *objects, pyu_set *set, uint64_t *member, pyu_error *error) {
    while (set->next < set->slots) {
        uint64_t entry = set->table + set->next++ * SET_ENTRY_SIZE;
        uint64_t hash = 0; /* -1 once the key is removed */
        if (!pyu_read_field(objects, entry, SET_ENTRY_KEY, member, "the set", error) ||
            (*member && !pyu_read_field(objects, entry, SET_ENTRY_HASH, &hash, "the set", error)))
            return false;
        if (*member && hash != UINT64_MAX)
            return true;
    }
    *member = 0;
    return true;
}
