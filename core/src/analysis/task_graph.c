#include "analysis/task_graph.h"

#include "analysis/task_finders.h"

#include <stdio.h>

static pyu_task_finder *const FINDERS[PYU_TASK_KINDS] = {
    [PYU_TASK_ASYNCIO] = pyu_read_asyncio_tasks,
    [PYU_TASK_TRIO] = pyu_read_trio_tasks,
    [PYU_TASK_GREENLET] = pyu_read_greenlets,
};

bool pyu_task_add(pyu_task_graph *graph, pyu_task_node task, pyu_error *error) {
    if (pyu_map_get(&graph->by_address, task.address, 0) != PYU_NONE)
        return true;
    if (graph->tasks.count >= PYU_MAX_TASKS)
        return PYU_FAIL(error, PYU_LIMIT, 0, "there are more than %d tasks", PYU_MAX_TASKS);
    task.kind = graph->kind;
    task.name = task.problem = task.mark = PYU_NONE;
    return (PYU_PUSH(graph->tasks, task) &&
            pyu_map_put(&graph->by_address, task.address, 0, graph->tasks.count - 1)) ||
           PYU_FAIL_MEMORY(error);
}

bool pyu_task_continue_after(pyu_task_graph *graph, bool ok, const pyu_error *error) {
    if (!ok && graph->problems[graph->kind].status == PYU_OK)
        graph->problems[graph->kind] = *error;
    return ok || !pyu_error_is_fatal(error);
}

bool pyu_task_continue_without_waits(pyu_task_graph *graph, bool ok, const pyu_error *error) {
    if (!ok && graph->wait_problem.status == PYU_OK)
        graph->wait_problem = *error;
    return ok || !pyu_error_is_fatal(error);
}

bool pyu_task_record_problem(pyu_task_graph *graph, pyu_task_node *task, const char *preface,
                             pyu_error *error) {
    if (pyu_error_is_fatal(error))
        return false;
    task->is_damaged |= error->status != PYU_UNSUPPORTED;
    char text[2 * sizeof error->message];
    int size = snprintf(text, sizeof text, "%s%s", preface, error->message);
    return task->problem != PYU_NONE ||
           pyu_intern_string(graph->strings, text, (size_t)size, &task->problem, error);
}

static bool read_kind(pyu_task_graph *graph, const pyu_thread_list *list, pyu_task_kind kind,
                      pyu_error *error) {
    graph->kind = kind;
    for (size_t i = 0; i < list->interpreters.count; i++) {
        if (!pyu_task_continue_after(graph, FINDERS[kind](graph, list, i, error), error))
            return false;
    }
    return true;
}

static void clear(pyu_task_graph *graph) {
    graph->tasks.count = graph->frames.frames.count = graph->awaiters.count = 0;
    graph->foreign = graph->loaded_kinds = 0;
    for (size_t kind = 0; kind < PYU_TASK_KINDS; kind++)
        graph->problems[kind].status = PYU_OK;
    pyu_map_clear(&graph->by_address);
    pyu_map_clear(&graph->by_running_frame);
    pyu_map_clear(&graph->traits);
    pyu_map_clear(&graph->parents);
    pyu_classifier_free(&graph->classifier);
    graph->classifier = (pyu_classifier){0};
    graph->wait_problem.status = PYU_OK;
    pyu_map_clear(&graph->loops);
    pyu_map_clear(&graph->loop_threads);
}

bool pyu_task_graph_read(pyu_task_graph *graph, const pyu_thread_list *list, pyu_error *error) {
    clear(graph);
    graph->problems[PYU_TASK_ASYNCIO] = list->problem;
    if (list->interpreters.count)
        graph->classifier =
            pyu_classifier_open(graph->objects, list->interpreters.items[0].address);
    graph->work_limit = graph->objects->fields_read + PYU_MAX_TASK_WORK;
    for (unsigned kind = 0; kind < PYU_TASK_KINDS; kind++) {
        if (graph->wanted_kinds >> kind & 1 && !read_kind(graph, list, kind, error))
            return false;
    }
    for (size_t i = 0; i < graph->tasks.count; i++) {
        uint64_t frame = graph->tasks.items[i].running_frame;
        if (frame && !pyu_map_put(&graph->by_running_frame, frame, 0, i))
            return PYU_FAIL_MEMORY(error);
    }
    return true;
}

void pyu_task_graph_free(pyu_task_graph *graph) {
    clear(graph);
    free(graph->tasks.items);
    free(graph->frames.frames.items);
    free(graph->awaiters.items);
}
