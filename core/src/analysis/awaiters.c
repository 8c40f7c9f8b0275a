/* Who awaits a task, and how. Its callbacks tell: one wakes a task, and those of gather, wait and
 * the like, the *relays*, lead to another future, whose own callbacks lead on. From 3.14.8
 * asyncio's record is reliable, and adds the awaiters that other libraries declare. */
#include "analysis/task_callbacks.h"
#include "objects/collections.h"
#include "objects/containers.h"
#include "objects/str.h"

enum { MAX_GETTERS = 1 << 16 };
enum { FULL_AWAIT = PYU_AWAIT_NEEDS | PYU_AWAIT_BLOCKS | PYU_AWAIT_CANCELS };

static const char FUTURE[] = "the future";

/* A future that the task's end leads to. */
typedef struct step {
    uint64_t future;
    unsigned traits; /* what holds all the way from the task */
} step;

typedef struct search {
    pyu_task_graph *graph;
    pyu_object_reader *objects;
    uint32_t task;
    PYU_ARRAY(step) steps;
    pyu_map seen;
} search;

static bool add_awaiter(search *self, uint32_t index, unsigned traits, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    if (graph->wants_traits && !pyu_map_put(&graph->traits, index, self->task,
                                            traits | pyu_await_traits_of(graph, index, self->task)))
        return PYU_FAIL_MEMORY(error);
    if (graph->tasks.items[index].mark == self->task)
        return true;
    if (!PYU_PUSH(graph->awaiters, index))
        return PYU_FAIL_MEMORY(error);
    graph->tasks.items[index].mark = self->task;
    graph->tasks.items[self->task].awaiter_count++;
    return true;
}

/* A task is an awaiter, a plain future is searched in its turn, and anything else is neither. */
static bool visit(search *self, uint64_t object, unsigned traits, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    uint32_t index = pyu_map_get(&graph->by_address, object, 0);
    if (index != PYU_NONE)
        return add_awaiter(self, index, traits, error);
    bool is_future = false;
    bool is_task = false;
    if (!object || pyu_map_get(&self->seen, object, 0) != PYU_NONE)
        return true;
    if (!pyu_task_is_a(graph, object, graph->classes.future, &is_future, error) ||
        !pyu_task_is_a(graph, object, graph->classes.task, &is_task, error))
        return false;
    return !is_future || is_task ||
           (pyu_map_put(&self->seen, object, 0, 0) &&
            PYU_PUSH(self->steps, ((step){object, traits}))) ||
           PYU_FAIL_MEMORY(error);
}

/* ---- Relays ---- */

typedef bool relay(search *self, const pyu_callback *callback, unsigned traits, pyu_error *error);

/* A function has its state in its closure, and a method in its object. */
static bool read_state(search *self, const pyu_callback *callback, const char *name,
                       uint64_t *value, pyu_error *error) {
    bool ok = callback->owner
                  ? pyu_task_attribute(self->graph, callback->owner, name, value, error)
                  : pyu_read_free_variable(self->graph, callback->function, name, value, error);
    return ok && (*value || pyu_task_fail_unknown(error, "asyncio", name));
}

static bool follow_state(search *self, const pyu_callback *callback, const char *name,
                         unsigned traits, pyu_error *error) {
    uint64_t future = 0;
    return read_state(self, callback, name, &future, error) && visit(self, future, traits, error);
}

/* It has no `outer` yet while gather() starts an eager task. */
static bool follow_gather(search *self, const pyu_callback *callback, unsigned traits,
                          pyu_error *error) {
    uint64_t outer = 0;
    return pyu_read_free_variable(self->graph, callback->function, "outer", &outer, error) &&
           visit(self, outer, traits, error);
}

static bool follow_shield(search *self, const pyu_callback *callback, unsigned traits,
                          pyu_error *error) {
    return follow_state(self, callback, "outer", traits & ~(unsigned)PYU_AWAIT_CANCELS, error);
}

/* Once the future of wait or wait_for is done, nothing shows their task as the awaiter. But it has
 * yet to run, and may then cancel this one. */
static bool follow_waiter(search *self, uint64_t future, unsigned traits, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    uint64_t state = PYU_FUTURE_PENDING;
    if (graph->wants_traits &&
        !pyu_task_field(graph, future, graph->layout->aio_state, &state, error))
        return false;
    graph->tasks.items[self->task].is_given_up |=
        (uint32_t)state != PYU_FUTURE_PENDING && (traits & PYU_AWAIT_CANCELS);
    return visit(self, future, traits, error);
}

static bool follow_wait(search *self, const pyu_callback *callback, unsigned traits,
                        pyu_error *error) {
    uint64_t waiter = 0, when = 0, counter = 0, left = 0;
    bool takes_any = false;
    if (self->graph->wants_traits &&
        !(read_state(self, callback, "return_when", &when, error) &&
          pyu_str_equals(self->objects, when, "FIRST_COMPLETED", &takes_any, error) &&
          (!takes_any || (read_state(self, callback, "counter", &counter, error) &&
                          pyu_read_unsigned(self->objects, counter, &left, error)))))
        return false;
    if (left > 1)
        traits &= ~(unsigned)PYU_AWAIT_NEEDS;
    return read_state(self, callback, "waiter", &waiter, error) &&
           follow_waiter(self, waiter, traits, error);
}

/* wait_for before 3.12. */
static bool follow_partial(search *self, const pyu_callback *callback, unsigned traits,
                           pyu_error *error) {
    pyu_callback wrapped;
    pyu_sequence arguments;
    uint64_t word = 0;
    bool is_relay = false;
    if (!pyu_read_callback(self->graph, callback->wrapped, &wrapped, error) ||
        (wrapped.function &&
         !(pyu_read_member(self->objects, wrapped.function, self->graph->layout->function_name,
                           &word, error) &&
           pyu_str_equals(self->objects, word, "_release_waiter", &is_relay, error))))
        return false;
    return !is_relay ||
           (pyu_locate_sequence(self->objects, callback->arguments, &arguments, error) &&
            (!arguments.count || (pyu_sequence_item(self->objects, &arguments, 0, &word, error) &&
                                  follow_waiter(self, word, traits, error))));
}

/* as_completed puts each finished future in a queue, so it is awaited by whoever waits there. */
static bool follow_queue(search *self, const pyu_callback *callback, unsigned traits,
                         pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    bool is_method = callback->owner != 0;
    uint64_t queue = 0, getters = 0, pending = 0, timer = 0;
    bool is_untimed = true;
    pyu_deque deque;
    pyu_set set = {0};
    if (!read_state(self, callback, is_method ? "_done" : "done", &queue, error) ||
        !pyu_task_attribute(graph, queue, "_getters", &getters, error) ||
        !(getters || pyu_task_fail_unknown(error, "asyncio", "_getters")) ||
        !pyu_deque_open(self->objects, getters, &deque, error))
        return false;
    if (graph->wants_traits &&
        !(read_state(self, callback, is_method ? "_todo" : "todo", &pending, error) &&
          pyu_set_open(self->objects, pending, &set, error) &&
          read_state(self, callback, is_method ? "_timeout_handle" : "timeout_handle", &timer,
                     error) &&
          pyu_task_is_none(graph, timer, &is_untimed, error)))
        return false;
    if (set.count > 1)
        traits &= ~(unsigned)PYU_AWAIT_NEEDS;
    if (!is_untimed)
        traits |= PYU_AWAIT_TIMED;
    for (uint64_t i = 0; i < pyu_min(deque.count, MAX_GETTERS); i++) {
        uint64_t getter = 0;
        if (!pyu_deque_next(self->objects, &deque, &getter, error) ||
            !visit(self, getter, traits, error))
            return false;
    }
    return true;
}

/* A group's task waits for the members only once it has reached the end of the block. */
static bool follow_end_of_block(search *self, uint64_t group, unsigned traits, pyu_error *error) {
    uint64_t future = 0;
    return !self->graph->wants_traits ||
           (pyu_task_attribute(self->graph, group, "_on_completed_fut", &future, error) &&
            visit(self, future, traits, error));
}

static bool follow_group(search *self, const pyu_callback *callback, unsigned traits,
                         pyu_error *error) {
    return follow_state(self, callback, "_parent_task", PYU_AWAIT_CANCELS, error) &&
           follow_end_of_block(self, callback->owner, traits, error);
}

/* task_parents.c finds the parent. Older releases end the block with asyncio.wait. */
static bool follow_anyio_group(search *self, const pyu_callback *callback, unsigned traits,
                               pyu_error *error) {
    uint64_t group = 0;
    return !self->graph->wants_traits ||
           (pyu_read_free_variable(self->graph, callback->function, "self", &group, error) &&
            follow_end_of_block(self, group, traits, error));
}

static const struct {
    const char *name;
    relay *follow;
} RELAYS[] = {
    {"gather.<locals>._done_callback", follow_gather},
    {"_gather.<locals>._done_callback", follow_gather}, /* 3.9 */
    {"TaskGroup._on_task_done", follow_group},
    {"_wait.<locals>._on_completion", follow_wait},
    {"shield.<locals>._inner_done_callback", follow_shield},
    {"as_completed.<locals>._on_completion", follow_queue},
    {"_AsCompletedIterator._handle_completion", follow_queue},
    {"TaskGroup._spawn.<locals>.task_done", follow_anyio_group},
};

/* ---- The search ---- */

static bool follow_callback(search *self, step from, uint64_t object, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    pyu_callback callback;
    uint64_t word = 0;
    if (!pyu_read_callback(graph, object, &callback, error))
        return false;
    if (callback.wrapped)
        return follow_partial(self, &callback, from.traits, error);
    if (pyu_map_get(&graph->by_address, callback.owner, 0) != PYU_NONE)
        return pyu_task_field(graph, callback.owner, graph->layout->aio_task_waiter, &word,
                              error) &&
               (word != from.future || visit(self, callback.owner, from.traits, error));
    if (!callback.function)
        return true;
    if (!pyu_task_word(graph, callback.function, graph->layout->function_name, &word,
                       "the callback", error))
        return false;
    for (size_t i = 0; i < PYU_COUNT_OF(RELAYS); i++) {
        bool is_relay = false;
        if (!pyu_str_equals(self->objects, word, RELAYS[i].name, &is_relay, error))
            return false;
        if (is_relay)
            return RELAYS[i].follow(self, &callback, from.traits, error);
    }
    return true;
}

static bool follow_callbacks(search *self, step from, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    const pyu_layout *layout = graph->layout;
    uint64_t word = 0;
    pyu_addresses pairs = {0}; /* of a callback and its context */
    bool ok = pyu_task_word(graph, from.future, layout->aio_first_callback, &word, FUTURE, error) &&
              (!word || follow_callback(self, from, word, error)) &&
              pyu_task_word(graph, from.future, layout->aio_more_callbacks, &word, FUTURE, error) &&
              pyu_task_sequence_members(graph, word, &pairs, error);
    for (size_t i = 0; ok && i < pairs.count; i++)
        ok = pyu_task_word(graph, pairs.items[i], layout->tuple_items, &word, FUTURE, error) &&
             follow_callback(self, from, word, error);
    free(pairs.items);
    return ok;
}

static bool follow_record(search *self, uint64_t future, pyu_error *error) {
    const pyu_layout *layout = self->graph->layout;
    uint64_t record = 0;
    uint64_t flag = 0;
    if (!pyu_task_word(self->graph, future, layout->aio_awaited_by, &record, FUTURE, error) ||
        !pyu_task_word(self->graph, future, layout->aio_awaited_by_is_set, &flag, FUTURE, error))
        return false;
    if (!(uint8_t)flag)
        return visit(self, record, 0, error);
    pyu_addresses members = {0};
    bool ok = pyu_task_set_members(self->graph, record, &members, error);
    for (size_t i = 0; ok && i < members.count; i++)
        ok = visit(self, members.items[i], 0, error);
    free(members.items);
    return ok;
}

bool pyu_read_awaiters(pyu_task_graph *graph, uint32_t task, pyu_error *error) {
    search self = {.graph = graph, .objects = graph->objects, .task = task};
    const pyu_layout *layout = graph->layout;
    bool is_recorded = pyu_has(layout->aio_awaited_by) && !layout->keeps_old_awaiters;
    step first = {graph->tasks.items[task].address, FULL_AWAIT};
    uint32_t parent = pyu_map_get(&graph->parents, first.future, 0);
    graph->tasks.items[task].first_awaiter = (uint32_t)graph->awaiters.count;
    bool ok = (parent == PYU_NONE || add_awaiter(&self, parent, PYU_AWAIT_CANCELS, error)) &&
              (PYU_PUSH(self.steps, first) || PYU_FAIL_MEMORY(error));
    for (size_t i = 0; ok && i < self.steps.count; i++)
        ok = follow_callbacks(&self, self.steps.items[i], error) &&
             (!is_recorded || follow_record(&self, self.steps.items[i].future, error));
    free(self.steps.items);
    pyu_map_clear(&self.seen);
    return ok;
}
