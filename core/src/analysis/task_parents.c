/* Tasks that another has started and will wait for, which no callback of theirs shows: those of
 * anyio's task groups and of staggered_race. */
#include "analysis/task_access.h"
#include "objects/dict.h"

static bool set_parent(pyu_task_graph *graph, uint64_t task, uint32_t parent, pyu_error *error) {
    return parent == PYU_NONE || pyu_map_put(&graph->parents, task, 0, parent) ||
           PYU_FAIL_MEMORY(error);
}

static bool add_racers(pyu_task_graph *graph, uint32_t parent, const pyu_frame *frame,
                       pyu_error *error) {
    uint64_t racers = 0;
    pyu_addresses members = {0};
    pyu_type type;
    if (!pyu_task_variable(graph, frame->address, "running_tasks", &racers, error))
        return false;
    if (!racers) /* it has not started */
        return true;
    bool ok =
        pyu_read_type_of(graph->objects, racers, &type, error) &&
        (type.flags & PYU_TYPE_LIST ? pyu_task_sequence_members(graph, racers, &members, error)
                                    : pyu_task_set_members(graph, racers, &members, error));
    for (size_t i = 0; ok && i < members.count; i++)
        ok = set_parent(graph, members.items[i], parent, error);
    free(members.items);
    return ok;
}

bool pyu_find_racers(pyu_task_graph *graph, uint32_t task, pyu_error *error) {
    const pyu_task_node *node = &graph->tasks.items[task];
    /* The race awaits a future, either itself or in wait() and _wait(). */
    for (uint32_t depth = 1; depth <= pyu_min(node->frame_count, 3); depth++) {
        const pyu_frame *frame =
            &graph->frames.frames.items[node->first_frame + node->frame_count - depth];
        if (pyu_task_frame_runs(graph, frame, "asyncio/staggered.py", "staggered_race"))
            return add_racers(graph, task, frame, error);
    }
    return true;
}

/* A search for an absent name reads every name in sys.modules, which is too much for each sample.
 * So the answer is kept until a module is added. */
static bool find_anyio(pyu_task_graph *graph, uint64_t interpreter, pyu_error *error) {
    pyu_object_reader *objects = graph->objects;
    uint64_t modules = 0;
    pyu_items items;
    if (!pyu_task_word(graph, interpreter, graph->layout->interp_modules, &modules,
                       "the interpreter", error) ||
        !pyu_dict_items(objects, modules, &items, error))
        return false;
    if (items.entries == graph->anyio.entries && items.count == graph->anyio.count)
        return true;
    graph->anyio.entries = 0;
    if (!pyu_dict_get(objects, modules, "anyio._backends._asyncio", &graph->anyio.module, error))
        return false;
    graph->anyio.entries = items.entries;
    graph->anyio.count = items.count;
    return true;
}

static bool add_anyio_task(pyu_task_graph *graph, uint64_t reference, uint64_t state,
                           pyu_error *error) {
    uint64_t task = 0, id = 0, parent = 0;
    bool is_root = false;
    if (!pyu_task_word(graph, reference, graph->layout->aio_header, &task, "the reference",
                       error) ||
        !pyu_task_attribute(graph, state, "parent_id", &id, error))
        return false;
    if (!id)
        return pyu_task_fail_unknown(error, "anyio", "parent_id");
    return pyu_task_is_none(graph, id, &is_root, error) &&
           (is_root ||
            (pyu_read_unsigned(graph->objects, id, &parent, error) &&
             set_parent(graph, task, pyu_map_get(&graph->by_address, parent, 0), error)));
}

/* anyio keeps the id of each task's parent in a WeakKeyDictionary. */
bool pyu_find_anyio_parents(pyu_task_graph *graph, uint64_t interpreter, pyu_error *error) {
    pyu_object_reader *objects = graph->objects;
    uint64_t group = 0, states = 0, dict = 0;
    pyu_items items;
    if (!find_anyio(graph, interpreter, error) ||
        !pyu_attribute_get(objects, graph->anyio.module, "TaskGroup", &group, error))
        return false;
    if (!group) /* it is not loaded, or not yet that far */
        return true;
    if (!pyu_attribute_get(objects, graph->anyio.module, "_task_states", &states, error) ||
        !pyu_attribute_get(objects, states, "data", &dict, error))
        return false;
    if (!dict)
        return pyu_task_fail_unknown(error, "anyio", "_task_states");
    if (!pyu_dict_items(objects, dict, &items, error))
        return false;
    if (items.count > 2 * (uint64_t)PYU_MAX_TASKS)
        return pyu_fail_corrupt(error, "the dict", dict, "has an impossible size");
    for (;;) {
        uint64_t reference = 0, state = 0;
        if (!pyu_items_next(objects, &items, &reference, &state, error))
            return false;
        if (!reference)
            return true;
        if (!add_anyio_task(graph, reference, state, error))
            return false;
    }
}
