#include "analysis/task_access.h"

enum { MAX_BASES = 64, SET_ENTRY_SIZE = 16 };

bool pyu_task_word(pyu_task_graph *graph, uint64_t object, int32_t offset, uint64_t *word,
                   const char *what, pyu_error *error) {
    if (++graph->work > PYU_MAX_TASK_WORK)
        return PYU_FAIL(error, PYU_LIMIT, object, "the tasks are past the limit of %d reads",
                        PYU_MAX_TASK_WORK);
    return pyu_read_field(graph->objects, object, offset, word, what, error);
}

bool pyu_task_is_a(pyu_task_graph *graph, uint64_t object, uint64_t class, bool *is,
                   pyu_error *error) {
    const pyu_layout *layout = graph->layout;
    uint64_t type = 0;
    if (!pyu_task_word(graph, object, layout->object_type, &type, "the object", error))
        return false;
    for (int i = 0; type && type != class && i < MAX_BASES; i++) {
        if (!pyu_task_word(graph, type, layout->type_base, &type, "the type", error))
            return false;
    }
    *is = class && type == class;
    return true;
}

bool pyu_task_set_members(pyu_task_graph *graph, uint64_t set, pyu_addresses *members,
                          pyu_error *error) {
    const pyu_layout *layout = graph->layout;
    const char *what = "the set";
    uint64_t mask = 0;
    uint64_t table = 0;
    uint64_t used = 0;
    if (!set)
        return true;
    if (!pyu_task_word(graph, set, layout->set_mask, &mask, what, error) ||
        !pyu_task_word(graph, set, layout->set_used, &used, what, error) ||
        !pyu_task_word(graph, set, layout->set_table, &table, what, error))
        return false;
    if (mask >= 8 * (uint64_t)PYU_MAX_TASKS || (mask & (mask + 1)))
        return pyu_fail_corrupt(error, what, set, "has an impossible size");
    size_t before = members->count;
    for (uint64_t i = 0; i <= mask; i++) {
        uint64_t entry = table + i * SET_ENTRY_SIZE;
        uint64_t key = 0;
        uint64_t hash = 0;
        if (!pyu_task_word(graph, entry, 0, &key, what, error) ||
            (key && !pyu_task_word(graph, entry, 8, &hash, what, error)))
            return false;
        bool is_deleted = hash == UINT64_MAX;
        if (key && !is_deleted && !PYU_PUSH(*members, key))
            return PYU_FAIL_MEMORY(error);
    }
    return members->count - before == used ||
           pyu_fail_corrupt(error, what, set, "disagrees about its size");
}

bool pyu_task_sequence_members(pyu_task_graph *graph, uint64_t sequence, pyu_addresses *members,
                               pyu_error *error) {
    pyu_object_reader *objects = graph->objects;
    const pyu_layout *layout = objects->layout;
    const char *what = "the sequence";
    pyu_type type;
    uint64_t count = 0;
    uint64_t items = sequence + (uint64_t)layout->tuple_items;
    if (!sequence)
        return true;
    if (!pyu_read_type_of(objects, sequence, &type, error) ||
        !pyu_task_word(graph, sequence, layout->var_length, &count, what, error) ||
        ((type.flags & PYU_TYPE_LIST) &&
         !pyu_task_word(graph, sequence, layout->list_items, &items, what, error)))
        return false;
    if (!(type.flags & (PYU_TYPE_LIST | PYU_TYPE_TUPLE)) || count > PYU_MAX_TASKS)
        return pyu_fail_corrupt(error, what, sequence, "has the wrong type or size");
    for (uint64_t i = 0; i < count; i++) {
        uint64_t item = 0;
        if (!pyu_task_word(graph, items + 8 * i, 0, &item, what, error))
            return false;
        if (!PYU_PUSH(*members, item))
            return PYU_FAIL_MEMORY(error);
    }
    return true;
}
