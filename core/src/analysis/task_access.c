#include "analysis/task_access.h"

#include "objects/containers.h"

bool pyu_task_check_work(const pyu_task_graph *graph, uint64_t object, pyu_error *error) {
    return graph->objects->fields_read < graph->work_limit ||
           PYU_FAIL(error, PYU_LIMIT, object, "the tasks are past the limit of %d reads",
                    PYU_MAX_TASK_WORK);
}

bool pyu_task_word(pyu_task_graph *graph, uint64_t object, int32_t offset, uint64_t *word,
                   const char *what, pyu_error *error) {
    return pyu_task_check_work(graph, object, error) &&
           pyu_read_field(graph->objects, object, offset, word, what, error);
}

bool pyu_task_is_a(pyu_task_graph *graph, uint64_t object, uint64_t class, bool *is,
                   pyu_error *error) {
    return pyu_task_check_work(graph, object, error) &&
           pyu_is_instance(graph->objects, object, class, is, error);
}

bool pyu_task_set_members(pyu_task_graph *graph, uint64_t object, pyu_addresses *members,
                          pyu_error *error) {
    pyu_set set;
    if (!object)
        return true;
    if (!pyu_task_check_work(graph, object, error) || !pyu_set_open(graph->objects, object, &set, error))
        return false;
    if (set.slots > 8 * (uint64_t)PYU_MAX_TASKS)
        return pyu_fail_corrupt(error, "the set", object, "has an impossible size");
    for (uint64_t found = 0;; found++) {
        uint64_t member = 0;
        if (!pyu_set_next(graph->objects, &set, &member, error))
            return false;
        if (!member)
            return found == set.count ||
                   pyu_fail_corrupt(error, "the set", object, "disagrees about its size");
        if (!PYU_PUSH(*members, member))
            return PYU_FAIL_MEMORY(error);
    }
}

bool pyu_task_sequence_members(pyu_task_graph *graph, uint64_t object, pyu_addresses *members,
                               pyu_error *error) {
    pyu_sequence sequence;
    if (!object)
        return true;
    if (!pyu_task_check_work(graph, object, error) ||
        !pyu_locate_sequence(graph->objects, object, &sequence, error))
        return false;
    if (sequence.count > PYU_MAX_TASKS)
        return pyu_fail_corrupt(error, "the sequence", object, "has an impossible size");
    for (uint64_t i = 0; i < sequence.count; i++) {
        uint64_t item = 0;
        if (!pyu_sequence_item(graph->objects, &sequence, i, &item, error))
            return false;
        if (!PYU_PUSH(*members, item))
            return PYU_FAIL_MEMORY(error);
    }
    return true;
}
