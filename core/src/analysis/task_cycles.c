/* Finds the tasks that wait for each other, and whether anything may end that.
 *
 * A task that gathers waits for several, so cycles can overlap. Each *knot*, a strongly connected
 * component of the waits, is judged whole: if one of its tasks gives up, the exception reaches the
 * task that gathers, which all its cycles pass through. */
#include "analysis/task_waits.h"

typedef struct vertex {
    uint32_t first_waiter; /* a task that waits for a lock of this one's, or PYU_NONE */
    uint32_t next_waiter;  /* another that waits for this one's holder */
    uint32_t order, low;   /* as in Tarjan's algorithm; `order` is 0 until it is visited */
    uint32_t knot;         /* the root of its component, or PYU_NONE until that is complete */
    uint32_t caller, next_awaiter; /* the state of the search */
    uint32_t searched_for;         /* the last knot whose awaiters led here */
} vertex;

typedef struct search {
    pyu_task_graph *graph;
    const pyu_thread_list *list;
    pyu_task_wait *waits;
    vertex *vertices;
    PYU_ARRAY(uint32_t) stack, above;
    uint32_t visits;
    pyu_map touched; /* by the loops' scheduled calls */
    pyu_map loops;   /* from one to whether its calls were read */
} search;

/* ---- What may end a wait ---- */

static bool is_touched(const search *self, uint64_t object) {
    return object && pyu_map_get(&self->touched, object, 0) != PYU_NONE;
}

static bool read_loop(search *self, uint32_t task, bool *is_read, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    uint64_t loop = 0;
    if (!pyu_task_word(graph, graph->tasks.items[task].address, graph->layout->aio_header, &loop,
                       "the task", error))
        return false;
    uint32_t known = pyu_map_get(&self->loops, loop, 0);
    *is_read = known == 1;
    if (known != PYU_NONE)
        return true;
    *is_read = pyu_read_scheduled_calls(graph, self->list, task, &self->touched, error);
    return pyu_task_continue_without_waits(graph, *is_read, error) &&
           (pyu_map_put(&self->loops, loop, 0, *is_read) || PYU_FAIL_MEMORY(error));
}

typedef struct prospects {
    bool may_be_cancelled, may_be_woken;
} prospects;

/* cancel() marks the future that the task waits on, or else the task itself. */
static bool read_prospects(search *self, uint32_t index, prospects *found, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    const pyu_layout *layout = graph->layout;
    const pyu_task_node *task = &graph->tasks.items[index];
    uint64_t flags = 0, future = 0, state = PYU_FUTURE_PENDING;
    bool is_future = false;
    if (!pyu_task_field(graph, task->address, layout->aio_task_must_cancel, &flags, error) ||
        !pyu_task_field(graph, task->address, layout->aio_task_waiter, &future, error) ||
        (future && !pyu_task_is_a(graph, future, graph->classes.future, &is_future, error)) ||
        (is_future && !pyu_task_field(graph, future, layout->aio_state, &state, error)))
        return false;
    found->may_be_cancelled = is_touched(self, task->address) || task->is_given_up ||
                              (flags & (uint64_t)layout->aio_must_cancel_mask) ||
                              (uint32_t)state == PYU_FUTURE_CANCELLED;
    found->may_be_woken =
        (uint32_t)state != PYU_FUTURE_PENDING ||
        (is_touched(self, future) && pyu_map_get(&graph->by_address, future, 0) == PYU_NONE);
    return true;
}

static bool search_awaiters(search *self, uint32_t index, uint32_t knot, bool *may_end,
                            pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    const pyu_task_node *task = &graph->tasks.items[index];
    if (task->is_damaged)
        return pyu_fail_corrupt(error, "the task", task->address, "could not be read whole");
    for (uint32_t i = 0; i < task->awaiter_count && !*may_end; i++) {
        uint32_t awaiter = graph->awaiters.items[task->first_awaiter + i];
        unsigned traits = pyu_await_traits_of(graph, awaiter, index);
        prospects found;
        if (!read_prospects(self, awaiter, &found, error))
            return false;
        if (!(traits & PYU_AWAIT_CANCELS))
            continue;
        *may_end = (traits & PYU_AWAIT_TIMED) || found.may_be_cancelled ||
                   ((traits & PYU_AWAIT_BLOCKS) && found.may_be_woken);
        if (self->vertices[awaiter].searched_for != knot && !PYU_PUSH(self->above, awaiter))
            return PYU_FAIL_MEMORY(error);
        self->vertices[awaiter].searched_for = knot;
    }
    return true;
}

/* A cancellation comes down from any task above. One that is merely woken passes it on only if it
 * was waiting for the task below, as wait_for does. */
static bool judge(search *self, const uint32_t *members, size_t count, pyu_cycle_end *end,
                  pyu_error *error) {
    uint32_t knot = members[0];
    bool may_end = false;
    *end = PYU_CYCLE_UNKNOWN;
    self->above.count = 0;
    for (size_t i = 0; i < count && !may_end; i++) {
        bool is_read = false;
        prospects found;
        if (!read_loop(self, members[i], &is_read, error) ||
            !read_prospects(self, members[i], &found, error))
            return false;
        if (!is_read)
            return true;
        may_end = found.may_be_cancelled || found.may_be_woken ||
                  is_touched(self, self->waits[members[i]].lock);
        self->vertices[members[i]].searched_for = knot;
        if (!PYU_PUSH(self->above, members[i]))
            return PYU_FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < self->above.count && !may_end; i++) {
        if (!search_awaiters(self, self->above.items[i], knot, &may_end, error))
            return false;
    }
    /* An awaiter that was not found could have a timeout. */
    if (may_end || self->graph->wait_problem.status == PYU_OK)
        *end = may_end ? PYU_CYCLE_MAY_END : PYU_CYCLE_DEADLOCK;
    return true;
}

/* ---- Knots. The search goes from a task to those that wait for it. ---- */

static uint32_t take_waiter(search *self, uint32_t index) {
    const pyu_task_graph *graph = self->graph;
    const pyu_task_node *task = &graph->tasks.items[index];
    vertex *at = &self->vertices[index];
    uint32_t waiter = at->first_waiter;
    if (waiter != PYU_NONE) {
        at->first_waiter = self->vertices[waiter].next_waiter;
        return waiter;
    }
    while (at->next_awaiter < task->awaiter_count) {
        waiter = graph->awaiters.items[task->first_awaiter + at->next_awaiter++];
        if (pyu_await_traits_of(graph, waiter, index) & PYU_AWAIT_NEEDS)
            return waiter;
    }
    return PYU_NONE;
}

/* Gives each member a task of the knot that it waits for. A lone task has none, unless itself. */
static void link_knot(search *self, const uint32_t *members, size_t count) {
    const pyu_task_graph *graph = self->graph;
    for (size_t i = 0; i < count; i++)
        self->vertices[members[i]].knot = members[0];
    for (size_t i = 0; i < count; i++) {
        const pyu_task_node *task = &graph->tasks.items[members[i]];
        pyu_task_wait *wait = &self->waits[members[i]];
        if (wait->ownership == PYU_OWNERSHIP_INFERRED &&
            self->vertices[wait->holder].knot == members[0])
            wait->next_in_cycle = wait->holder;
        for (uint32_t at = 0; at < task->awaiter_count; at++) {
            uint32_t awaiter = graph->awaiters.items[task->first_awaiter + at];
            if (self->vertices[awaiter].knot == members[0] && !self->waits[awaiter].lock &&
                (pyu_await_traits_of(graph, awaiter, members[i]) & PYU_AWAIT_NEEDS))
                self->waits[awaiter].next_in_cycle = members[i];
        }
    }
}

static bool close_knot(search *self, uint32_t root, pyu_error *error) {
    size_t first = self->stack.count - 1;
    while (self->stack.items[first] != root)
        first--;
    const uint32_t *members = self->stack.items + first;
    size_t count = self->stack.count - first;
    pyu_cycle_end end = PYU_CYCLE_NONE;
    self->stack.count = first;
    link_knot(self, members, count);
    if (self->waits[root].next_in_cycle != PYU_NONE &&
        !pyu_task_continue_without_waits(self->graph, judge(self, members, count, &end, error),
                                         error))
        return false;
    for (size_t i = 0; i < count; i++)
        self->waits[members[i]].cycle_end = end;
    return true;
}

static bool enter(search *self, uint32_t task, uint32_t caller, pyu_error *error) {
    vertex *at = &self->vertices[task];
    at->order = at->low = ++self->visits;
    at->caller = caller;
    return PYU_PUSH(self->stack, task) || PYU_FAIL_MEMORY(error);
}

/* It does not recurse, since a chain of tasks can be very long. */
static bool search_from(search *self, uint32_t index, pyu_error *error) {
    bool ok = enter(self, index, PYU_NONE, error);
    while (ok && index != PYU_NONE) {
        vertex *at = &self->vertices[index];
        uint32_t waiter = take_waiter(self, index);
        if (waiter == PYU_NONE) {
            if (at->low == at->order)
                ok = close_knot(self, index, error);
            index = at->caller;
            if (index != PYU_NONE && at->low < self->vertices[index].low)
                self->vertices[index].low = at->low;
        } else if (!self->vertices[waiter].order) {
            ok = enter(self, waiter, index, error);
            index = waiter;
        } else if (self->vertices[waiter].knot == PYU_NONE &&
                   self->vertices[waiter].order < at->low) {
            at->low = self->vertices[waiter].order;
        }
    }
    return ok;
}

bool pyu_find_task_cycles(pyu_task_graph *graph, const pyu_thread_list *list, pyu_task_wait *waits,
                          pyu_error *error) {
    uint32_t count = (uint32_t)graph->tasks.count;
    search self = {graph, list, waits, .vertices = calloc(count + 1, sizeof(vertex))};
    if (!self.vertices)
        return PYU_FAIL_MEMORY(error);
    for (uint32_t i = 0; i < count; i++)
        self.vertices[i].first_waiter = self.vertices[i].knot = self.vertices[i].searched_for =
            PYU_NONE;
    for (uint32_t i = 0; i < count; i++) {
        if (waits[i].ownership == PYU_OWNERSHIP_INFERRED) {
            self.vertices[i].next_waiter = self.vertices[waits[i].holder].first_waiter;
            self.vertices[waits[i].holder].first_waiter = i;
        }
    }
    bool ok = true;
    for (uint32_t i = 0; ok && i < count; i++)
        ok = self.vertices[i].order || search_from(&self, i, error);
    free(self.vertices);
    free(self.stack.items);
    free(self.above.items);
    pyu_map_clear(&self.touched);
    pyu_map_clear(&self.loops);
    return ok;
}
