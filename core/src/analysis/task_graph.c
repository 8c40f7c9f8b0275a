#include "analysis/task_graph.h"

#include "analysis/task_access.h"
#include "objects/str.h"

#include <stdio.h>

bool pyu_tasks_are_readable(const pyu_layout *layout, pyu_error *error) {
    return pyu_has(layout->aio_task_size) ||
           PYU_FAIL(error, PYU_UNSUPPORTED, 0,
                    "asyncio tasks can be read only from CPython 3.11 on");
}

/* From 3.12, a default name is kept as its number until something asks for it. */
static bool read_name(pyu_task_graph *graph, pyu_task_node *task, pyu_error *error) {
    pyu_object_reader *objects = graph->objects;
    const char *what = "the task's name";
    uint64_t name = 0;
    pyu_type type;
    pyu_str str;
    if (!pyu_task_word(graph, task->address, objects->layout->aio_task_name, &name, what, error) ||
        !pyu_read_type_of(objects, name, &type, error))
        return false;
    if (!(type.flags & PYU_TYPE_INT))
        return pyu_locate_str(objects, name, &str, what, error) &&
               pyu_intern_str(objects, &str, graph->strings, &task->name, what, error);
    uint64_t number = 0;
    char text[32];
    if (!pyu_read_unsigned(objects, name, &number, error))
        return false;
    int size = snprintf(text, sizeof text, "Task-%" PRIu64, number);
    return pyu_intern_string(graph->strings, text, (size_t)size, &task->name, error);
}

/* Turns a failure into the task's own problem. */
static bool record_problem(pyu_task_graph *graph, pyu_task_node *task, const char *preface,
                           pyu_error *error) {
    if (pyu_error_is_fatal(error))
        return false;
    task->is_damaged |= error->status != PYU_UNSUPPORTED;
    char text[2 * sizeof error->message];
    int size = snprintf(text, sizeof text, "%s%s", preface, error->message);
    return task->problem != PYU_NONE ||
           pyu_intern_string(graph->strings, text, (size_t)size, &task->problem, error);
}

static bool read_task(pyu_task_graph *graph, const pyu_thread_list *list, uint32_t index,
                      pyu_error *error) {
    pyu_task_node *task = &graph->tasks.items[index];
    if ((!read_name(graph, task, error) && pyu_error_is_fatal(error)) ||
        (!pyu_find_task_thread(graph, list, index, error) && pyu_error_is_fatal(error)) ||
        (!pyu_read_await_chain(graph, task, error) && !record_problem(graph, task, "", error)) ||
        (!pyu_read_awaiters(graph, index, error) &&
         !record_problem(graph, task, "its awaiters may be missing: ", error)))
        return false;
    return !task->running_frame ||
           pyu_map_put(&graph->by_running_frame, task->running_frame, 0, index) ||
           PYU_FAIL_MEMORY(error);
}

static void clear(pyu_task_graph *graph) {
    graph->tasks.count = graph->frames.frames.count = graph->awaiters.count = 0;
    graph->foreign = 0;
    pyu_map_clear(&graph->by_address);
    pyu_map_clear(&graph->by_running_frame);
    pyu_map_clear(&graph->loops);
    pyu_map_clear(&graph->loop_threads);
}

bool pyu_task_graph_read(pyu_task_graph *graph, const pyu_thread_list *list, pyu_error *error) {
    clear(graph);
    graph->problem = list->problem;
    graph->work_limit = graph->objects->fields_read + PYU_MAX_TASK_WORK;
    for (size_t interpreter = 0; interpreter < list->interpreters.count; interpreter++) {
        size_t first = graph->tasks.count;
        if (!pyu_find_tasks(graph, list, interpreter, error))
            return false;
        for (size_t i = first; i < graph->tasks.count; i++) {
            if (!read_task(graph, list, (uint32_t)i, error))
                return false;
        }
    }
    return true;
}

void pyu_task_graph_free(pyu_task_graph *graph) {
    clear(graph);
    free(graph->tasks.items);
    free(graph->frames.frames.items);
    free(graph->awaiters.items);
}
