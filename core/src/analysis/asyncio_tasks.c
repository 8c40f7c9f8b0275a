/* The finder of asyncio's tasks. */
#include "analysis/task_access.h"
#include "objects/str.h"

#include <stdio.h>

/* From 3.12, a default name is kept as its number until something asks for it. */
static bool read_name(pyu_task_graph *graph, pyu_task_node *task, pyu_error *error) {
    pyu_object_reader *objects = graph->objects;
    const char *what = "the task's name";
    uint64_t name = 0;
    pyu_type type;
    pyu_str str;
    if (!pyu_task_field(graph, task->address, objects->layout->aio_task_name, &name, error) ||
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

static bool read_frames(pyu_task_graph *graph, pyu_task_node *task, pyu_error *error) {
    uint64_t coroutine = 0;
    return pyu_task_field(graph, task->address, graph->layout->aio_task_coroutine, &coroutine,
                          error) &&
           pyu_read_await_chain(graph, task, coroutine, error);
}

static bool read_task(pyu_task_graph *graph, const pyu_thread_list *list, uint32_t index,
                      pyu_error *error) {
    pyu_task_node *task = &graph->tasks.items[index];
    return (read_name(graph, task, error) || !pyu_error_is_fatal(error)) &&
           (pyu_find_task_thread(graph, list, index, error) || !pyu_error_is_fatal(error)) &&
           (read_frames(graph, task, error) || pyu_task_record_problem(graph, task, "", error)) &&
           pyu_task_continue_without_waits(graph, pyu_find_racers(graph, index, error), error);
}

bool pyu_read_asyncio_tasks(pyu_task_graph *graph, const pyu_thread_list *list, size_t interpreter,
                            pyu_error *error) {
    size_t first = graph->tasks.count;
    bool ok = pyu_find_tasks(graph, list, interpreter, error);
    for (size_t i = first; ok && i < graph->tasks.count; i++)
        ok = read_task(graph, list, (uint32_t)i, error);
    uint64_t address = list->interpreters.items[interpreter].address;
    if (ok && first < graph->tasks.count)
        ok = pyu_task_continue_without_waits(graph, pyu_find_anyio_parents(graph, address, error),
                                             error);
    for (size_t i = first; ok && i < graph->tasks.count; i++)
        ok = pyu_read_awaiters(graph, (uint32_t)i, error) ||
             pyu_task_record_problem(graph, &graph->tasks.items[i],
                                     "its awaiters may be missing: ", error);
    return ok;
}
