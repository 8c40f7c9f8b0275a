/* The public view of the task graph, with each running task's frames taken from its thread. */
#include "analysis/task_waits.h"
#include "base/sized.h"
#include "discovery/runtime.h"
#include "repr/locals.h"

struct pyu_tasks {
    pyu_interner interner;
    pyu_catalog catalog;
    PYU_ARRAY(pyu_asyncio_task) tasks;
    PYU_ARRAY(uint32_t) frames, awaiters, kinds, nurseries;
    pyu_task_wait *waits;
    pyu_variables variables;
    pyu_error problems[PYU_TASK_KINDS], wait_problem;
    const char *messages[PYU_TASK_KINDS];
    pyu_tasks_view view;
};

static bool set_problem(pyu_task_graph *graph, pyu_task_node *task, const char *problem,
                        pyu_error *error) {
    return pyu_intern_string(graph->strings, problem, strlen(problem), &task->problem, error);
}

/* A task owns its coroutine's frame and all that are newer. A thread's walk starts at the newest,
 * so these are whole even if it fails further out. */
static bool assign_frames(pyu_task_graph *graph, const pyu_stack *stack, uint64_t pthread,
                          pyu_error *error) {
    size_t end = stack->frames.count;
    for (size_t depth = end; depth-- > 0;) {
        uint32_t index = pyu_task_running_at(graph, &stack->frames.items[depth]);
        if (index == PYU_NONE)
            continue;
        pyu_task_node *task = &graph->tasks.items[index];
        task->pthread = pthread;
        size_t first = graph->frames.frames.count;
        for (size_t i = 0; !task->is_on_stack && i < task->frame_count; i++) {
            pyu_frame outer = graph->frames.frames.items[task->first_frame + i];
            if (!PYU_PUSH(graph->frames.frames, outer))
                return PYU_FAIL_MEMORY(error);
        }
        task->is_on_stack = true;
        task->first_frame = (uint32_t)first;
        task->frame_count = (uint32_t)(graph->frames.frames.count - first + end - depth);
        for (size_t i = depth; i < end; i++) {
            if (!PYU_PUSH(graph->frames.frames, stack->frames.items[i]))
                return PYU_FAIL_MEMORY(error);
        }
        end = depth; /* an eager task runs inside the one that creates it */
    }
    return true;
}

/* A running task may have switched to another greenlet, as SQLAlchemy's asyncio layer makes it. */
static bool assign_parked_frames(pyu_task_graph *graph, pyu_stack *stack, pyu_error *error) {
    for (size_t i = 0; graph->by_running_frame.count && i < graph->tasks.count; i++) {
        const pyu_task_node *task = &graph->tasks.items[i];
        if (task->kind != PYU_TASK_GREENLET)
            continue;
        stack->frames.count = 0;
        for (size_t at = 0; at < task->frame_count; at++) {
            if (!PYU_PUSH(stack->frames, graph->frames.frames.items[task->first_frame + at]))
                return PYU_FAIL_MEMORY(error);
        }
        if (!assign_frames(graph, stack, task->pthread, error))
            return false;
    }
    return true;
}

static bool add_running_frames(pyu_task_graph *graph, const pyu_thread_list *list,
                               pyu_error *error) {
    pyu_walker walker = pyu_walker_open(graph->objects, graph->strings, graph->codes, false);
    pyu_stack stack = {0};
    bool ok = assign_parked_frames(graph, &stack, error);
    for (size_t i = 0; ok && graph->by_running_frame.count && i < list->threads.count; i++) {
        const pyu_thread_state *state = &list->threads.items[i].state;
        ok = (pyu_walk_chain(&walker, state, &stack, error) || !pyu_error_is_fatal(error)) &&
             assign_frames(graph, &stack, state->pthread, error);
    }
    for (size_t i = 0; ok && i < graph->tasks.count; i++) {
        pyu_task_node *task = &graph->tasks.items[i];
        if (task->running_frame && !task->is_on_stack)
            ok = set_problem(graph, task, "it is running, but on no stack that was read", error);
    }
    free(stack.frames.items);
    pyu_walker_free(&walker);
    return ok;
}

static bool add_waits(pyu_tasks *self, pyu_task_graph *graph, const pyu_thread_list *list,
                      pyu_error *error) {
    self->waits = calloc(graph->tasks.count + 1, sizeof *self->waits);
    return (self->waits || PYU_FAIL_MEMORY(error)) &&
           pyu_read_lock_waits(graph, list, self->waits, error) &&
           pyu_find_task_cycles(graph, list, self->waits, error);
}

static bool publish(pyu_tasks *self, const pyu_task_graph *graph, const pyu_thread_list *list,
                    pyu_error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < graph->tasks.count; i++) {
        const pyu_task_node *node = &graph->tasks.items[i];
        pyu_asyncio_task task = {
            .address = node->address,
            .pthread = node->pthread,
            .interpreter = list->interpreters.items[node->interpreter].id,
            .name = node->name,
            .problem = node->problem,
            .first_frame = (uint32_t)self->frames.count,
            .frame_count = node->frame_count,
            .first_awaiter = node->first_awaiter,
            .awaiter_count = node->awaiter_count,
            .is_running = node->running_frame != 0,
        };
        ok = PYU_PUSH(self->tasks, task) && PYU_PUSH(self->kinds, node->kind) &&
             PYU_PUSH(self->nurseries, node->nursery);
        for (size_t at = node->frame_count; ok && at-- > 0;)
            ok =
                PYU_PUSH(self->frames, graph->frames.frames.items[node->first_frame + at].location);
    }
    for (size_t i = 0; ok && i < graph->awaiters.count; i++)
        ok = PYU_PUSH(self->awaiters, graph->awaiters.items[i]);
    return ok || PYU_FAIL_MEMORY(error);
}

/* Returns the first. */
static const char *publish_problems(pyu_tasks *self, const pyu_task_graph *graph) {
    const char *first = NULL;
    memcpy(self->problems, graph->problems, sizeof self->problems);
    if (self->problems[PYU_TASK_ASYNCIO].status == PYU_OK && graph->foreign)
        pyu_error_set(&self->problems[PYU_TASK_ASYNCIO], PYU_UNSUPPORTED, 0,
                      "%zu of a class that does not derive from _asyncio.Task cannot be read",
                      graph->foreign);
    for (size_t kind = PYU_TASK_KINDS; kind-- > 0;) {
        if (self->problems[kind].status != PYU_OK)
            first = self->messages[kind] = self->problems[kind].message;
    }
    return first;
}

static void fill_view(pyu_tasks *self, const pyu_task_graph *graph) {
    self->catalog = pyu_interner_catalog(&self->interner);
    self->wait_problem = graph->wait_problem;
    self->view = (pyu_tasks_view){
        .catalog = &self->catalog,
        .tasks = self->tasks.items,
        .task_count = self->tasks.count,
        .frames = self->frames.items,
        .frame_count = self->frames.count,
        .awaiters = self->awaiters.items,
        .awaiter_count = self->awaiters.count,
        .variables = self->variables.items,
        .variable_count = self->variables.count,
        .problem = publish_problems(self, graph),
        .kinds = self->kinds.items,
        .loaded_kinds = graph->loaded_kinds,
        .kind_problems = self->messages,
        .kind_count = PYU_TASK_KINDS,
        .nurseries = self->nurseries.items,
        .waits = self->waits,
        .wait_problem = self->wait_problem.status != PYU_OK ? self->wait_problem.message : NULL,
    };
}

static bool add_variables(pyu_tasks *self, const pyu_task_graph *graph, const pyu_thread_list *list,
                          size_t most_frames, pyu_error *error) {
    if (!graph->tasks.count)
        return true;
    pyu_locals locals =
        pyu_locals_open(graph->objects, &self->interner, list->interpreters.items[0].address);
    bool ok = true;
    for (size_t i = 0; ok && most_frames && i < graph->tasks.count; i++) {
        const pyu_task_node *node = &graph->tasks.items[i];
        size_t end = (size_t)node->first_frame + node->frame_count;
        for (uint32_t at = 0; ok && at < pyu_min(node->frame_count, most_frames); at++)
            ok = pyu_locals_add_frame(&locals, graph->frames.frames.items[end - 1 - at].address, at,
                                      error);
        pyu_variables taken = pyu_locals_take(&locals);
        self->tasks.items[i].first_variable = (uint32_t)self->variables.count;
        self->tasks.items[i].variable_count = (uint32_t)taken.count;
        for (size_t at = 0; ok && at < taken.count; at++)
            ok = PYU_PUSH(self->variables, taken.items[at]) || PYU_FAIL_MEMORY(error);
        free(taken.items);
    }
    pyu_locals_free(&locals);
    return ok;
}

bool pyu_tasks_take(const pyu_runtime *runtime, const pyu_snapshot_options *options,
                    pyu_tasks **tasks, pyu_error *error) {
    *tasks = NULL;
    pyu_snapshot_options wanted;
    if (!PYU_COPY_SIZED(pyu_snapshot_options, variable_thread_count, &wanted, options, error))
        return false;
    pyu_tasks *self = calloc(1, sizeof *self);
    if (!self)
        return PYU_FAIL_MEMORY(error);
    pyu_object_reader objects = pyu_object_reader_open(&runtime->target, &runtime->layout);
    pyu_code_cache codes = pyu_code_cache_open(&objects, &self->interner, PYU_CODES_FOR_ONE_STOP);
    pyu_task_graph graph = pyu_task_graph_open(&objects, &codes, &self->interner);
    graph.wants_traits = true;
    graph.greenlet_search = wanted.greenlet_search;
    if (wanted.task_kinds)
        graph.wanted_kinds = wanted.task_kinds;
    pyu_thread_list list = {0};
    bool ok = pyu_thread_list_read(&objects, runtime->info.address, &list, error) &&
              pyu_task_graph_read(&graph, &list, error) &&
              add_running_frames(&graph, &list, error) && add_waits(self, &graph, &list, error) &&
              publish(self, &graph, &list, error) &&
              add_variables(self, &graph, &list, wanted.variable_frames, error);
    fill_view(self, &graph);
    pyu_task_graph_free(&graph);
    pyu_thread_list_free(&list);
    pyu_code_cache_free(&codes);
    pyu_object_reader_free(&objects);
    if (ok)
        *tasks = self;
    else
        pyu_tasks_destroy(self);
    return ok;
}

const pyu_tasks_view *pyu_tasks_describe(const pyu_tasks *tasks) {
    return &tasks->view;
}

void pyu_tasks_destroy(pyu_tasks *tasks) {
    if (!tasks)
        return;
    free(tasks->tasks.items);
    free(tasks->frames.items);
    free(tasks->variables.items);
    free(tasks->awaiters.items);
    free(tasks->waits);
    free(tasks->kinds.items);
    free(tasks->nurseries.items);
    pyu_interner_free(&tasks->interner);
    free(tasks);
}
