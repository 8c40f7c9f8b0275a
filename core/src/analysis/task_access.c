#include "analysis/task_access.h"

#include "objects/attributes.h"
#include "objects/str.h"
#include "objects/variables.h"

enum { MAX_ATTRIBUTES = 1024 };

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
    if (!pyu_task_check_work(graph, object, error) ||
        !pyu_set_open(graph->objects, object, &set, error))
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

bool pyu_task_field(pyu_task_graph *graph, uint64_t future, int32_t offset, uint64_t *word,
                    pyu_error *error) {
    return pyu_task_word(graph, future, offset - graph->classes.missing_size, word, "the task",
                         error);
}

/* A core may lack the name of its type, but no other that asyncio stores is so small. */
bool pyu_task_is_none(pyu_task_graph *graph, uint64_t object, bool *is, pyu_error *error) {
    pyu_type type;
    if (!pyu_read_type_of(graph->objects, object, &type, error))
        return false;
    *is = !(type.flags & PYU_TYPE_HEAP) && type.basic_size <= graph->layout->aio_header;
    return true;
}

bool pyu_task_attribute(pyu_task_graph *graph, uint64_t object, const char *name, uint64_t *value,
                        pyu_error *error) {
    pyu_attributes attributes;
    *value = 0;
    if (!object)
        return true;
    if (!pyu_task_check_work(graph, object, error) ||
        !pyu_attributes_open(graph->objects, object, &attributes, error))
        return false;
    attributes.items.count = pyu_min(attributes.items.count, MAX_ATTRIBUTES);
    for (int i = 0; i < MAX_ATTRIBUTES && !*value; i++) {
        uint64_t key = 0, found = 0;
        bool is_equal = false;
        if (!pyu_attributes_next(graph->objects, &attributes, &key, &found, error))
            return false;
        if (!key)
            break;
        if (!pyu_str_equals(graph->objects, key, name, &is_equal, error))
            return false;
        *value = is_equal ? found : 0;
    }
    return true;
}

typedef struct variable_search {
    pyu_task_graph *graph;
    const char *name;
    uint64_t value;
} variable_search;

static bool match_variable(void *context, const pyu_frame_variable *variable, pyu_error *error) {
    variable_search *self = context;
    bool is_equal = false;
    if (!pyu_task_check_work(self->graph, variable->name, error) ||
        (!self->value &&
         !pyu_str_equals(self->graph->objects, variable->name, self->name, &is_equal, error)))
        return false;
    if (is_equal)
        self->value = variable->value;
    return true;
}

bool pyu_task_variable(pyu_task_graph *graph, uint64_t frame, const char *name, uint64_t *value,
                       pyu_error *error) {
    variable_search search = {graph, name, 0};
    bool ok = pyu_visit_variables(&graph->classifier, frame, match_variable, &search, error);
    *value = search.value;
    return ok;
}

bool pyu_task_frame_runs(const pyu_task_graph *graph, const pyu_frame *frame, const char *file,
                         const char *function) {
    return pyu_location_is_in(graph->codes->interner, frame->location, file, function);
}
