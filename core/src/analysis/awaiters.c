/* Who awaits a task. From 3.14.8 asyncio's record of that is reliable. Before, its callbacks tell:
 * those of gather, wait and shield lead to another future, whose own callbacks lead on. */
#include "analysis/task_access.h"
#include "objects/dict.h"
#include "objects/str.h"

static const char FUTURE[] = "the future";
static const char CALLBACK[] = "the callback";
static const char *const RELAYS[] = {
    "gather.<locals>._done_callback",
    "_wait.<locals>._on_completion",
    "shield.<locals>._inner_done_callback",
};

typedef struct search {
    pyu_task_graph *graph;
    pyu_object_reader *objects;
    uint32_t task;
    pyu_addresses futures; /* the task, and the plain futures that pass its result on */
    pyu_map seen;
} search;

/* A task is an awaiter, a plain future is searched in its turn, and anything else is neither. */
static bool visit(search *self, uint64_t object, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    uint32_t index = pyu_map_get(&graph->by_address, object, 0);
    if (index != PYU_NONE) {
        if (graph->tasks.items[index].mark == self->task)
            return true;
        if (!PYU_PUSH(graph->awaiters, index))
            return PYU_FAIL_MEMORY(error);
        graph->tasks.items[index].mark = self->task;
        graph->tasks.items[index].awaits_a_task = true;
        graph->tasks.items[self->task].awaiter_count++;
        return true;
    }
    bool is_future = false;
    bool is_task = false;
    if (!object || pyu_map_get(&self->seen, object, 0) != PYU_NONE)
        return true;
    if (!pyu_task_is_a(graph, object, graph->classes.future, &is_future, error) ||
        !pyu_task_is_a(graph, object, graph->classes.task, &is_task, error))
        return false;
    return !is_future || is_task ||
           (pyu_map_put(&self->seen, object, 0, 0) && PYU_PUSH(self->futures, object)) ||
           PYU_FAIL_MEMORY(error);
}

static bool follow_record(search *self, uint64_t future, pyu_error *error) {
    const pyu_layout *layout = self->objects->layout;
    uint64_t record = 0;
    uint64_t flag = 0;
    if (!pyu_task_word(self->graph, future, layout->aio_awaited_by, &record, FUTURE, error) ||
        !pyu_task_word(self->graph, future, layout->aio_awaited_by_is_set, &flag, FUTURE, error))
        return false;
    if (!(uint8_t)flag)
        return visit(self, record, error);
    pyu_addresses members = {0};
    bool ok = pyu_task_set_members(self->graph, record, &members, error);
    for (size_t i = 0; ok && i < members.count; i++)
        ok = visit(self, members.items[i], error);
    free(members.items);
    return ok;
}

static bool has_name(search *self, uint64_t function, const char *name, bool *equal,
                     pyu_error *error) {
    uint64_t text = 0;
    return pyu_task_word(self->graph, function, self->objects->layout->function_name, &text,
                         CALLBACK, error) &&
           pyu_str_equals(self->objects, text, name, equal, error);
}

/* The only future in a relay's closure is the one that it completes. */
static bool follow_function(search *self, uint64_t function, pyu_error *error) {
    const pyu_layout *layout = self->objects->layout;
    bool is_relay = false;
    for (size_t i = 0; !is_relay && i < PYU_COUNT_OF(RELAYS); i++) {
        if (!has_name(self, function, RELAYS[i], &is_relay, error))
            return false;
    }
    if (!is_relay)
        return true;
    uint64_t word = 0;
    pyu_addresses cells = {0};
    bool ok = pyu_task_word(self->graph, function, layout->aio_closure, &word, CALLBACK, error) &&
              pyu_task_sequence_members(self->graph, word, &cells, error);
    for (size_t i = 0; ok && i < cells.count; i++)
        ok = pyu_task_word(self->graph, cells.items[i], layout->cell_contents, &word, CALLBACK,
                           error) &&
             visit(self, word, error);
    free(cells.items);
    return ok;
}

/* Both kinds of method hold their function, and then their object. */
static bool follow_callback(search *self, uint64_t future, uint64_t callback, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    const pyu_layout *layout = self->objects->layout;
    uint64_t owner = 0;
    uint64_t word = 0;
    pyu_type type;
    if (!pyu_read_type_of(self->objects, callback, &type, error))
        return false;
    if ((type.flags & PYU_TYPE_HEAP) || type.basic_size < layout->aio_bound_method_size)
        return true;
    if (type.basic_size == layout->aio_function_size)
        return follow_function(self, callback, error);
    if (!pyu_task_word(graph, callback, layout->method_self, &owner, CALLBACK, error))
        return false;
    if (pyu_map_get(&graph->by_address, owner, 0) != PYU_NONE)
        return pyu_task_word(graph, owner, layout->aio_task_waiter, &word, "the task", error) &&
               (word != future || visit(self, owner, error));
    bool is_group = false;
    if (type.basic_size == layout->aio_bound_method_size &&
        !(pyu_task_word(graph, callback, layout->method_function, &word, CALLBACK, error) &&
          has_name(self, word, "TaskGroup._on_task_done", &is_group, error)))
        return !pyu_error_is_fatal(error); /* the method of something that is no function */
    return !is_group || (pyu_attribute_get(self->objects, owner, "_parent_task", &word, error) &&
                         visit(self, word, error));
}

static bool follow_callbacks(search *self, uint64_t future, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    const pyu_layout *layout = self->objects->layout;
    uint64_t word = 0;
    pyu_addresses pairs = {0}; /* of a callback and its context */
    bool ok = pyu_task_word(graph, future, layout->aio_first_callback, &word, FUTURE, error) &&
              (!word || follow_callback(self, future, word, error)) &&
              pyu_task_word(graph, future, layout->aio_more_callbacks, &word, FUTURE, error) &&
              pyu_task_sequence_members(graph, word, &pairs, error);
    for (size_t i = 0; ok && i < pairs.count; i++)
        ok = pyu_task_word(graph, pairs.items[i], layout->tuple_items, &word, CALLBACK, error) &&
             follow_callback(self, future, word, error);
    free(pairs.items);
    return ok;
}

bool pyu_read_awaiters(pyu_task_graph *graph, uint32_t task, pyu_error *error) {
    search self = {.graph = graph, .objects = graph->objects, .task = task};
    const pyu_layout *layout = self.objects->layout;
    bool is_recorded = pyu_has(layout->aio_awaited_by) && !layout->keeps_old_awaiters;
    graph->tasks.items[task].first_awaiter = (uint32_t)graph->awaiters.count;
    bool ok = PYU_PUSH(self.futures, graph->tasks.items[task].address) || PYU_FAIL_MEMORY(error);
    for (size_t i = 0; ok && i < self.futures.count; i++)
        ok = is_recorded ? follow_record(&self, self.futures.items[i], error)
                         : follow_callbacks(&self, self.futures.items[i], error);
    free(self.futures.items);
    pyu_map_clear(&self.seen);
    return ok;
}
