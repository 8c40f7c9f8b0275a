/* Finds the thread that runs a task's event loop. */
#include "analysis/task_access.h"
#include "objects/dict.h"

/* What asyncio.get_running_loop() would return in this thread. Every kind of loop must set it. */
static bool read_running_loop(pyu_task_graph *graph, uint64_t state, uint64_t *loop,
                              pyu_error *error) {
    pyu_object_reader *objects = graph->objects;
    const pyu_layout *layout = objects->layout;
    const char *what = "the running loop";
    if (pyu_has(layout->aio_running_loop))
        return pyu_task_word(graph, state, graph->running_loop, loop, what, error);
    if (!pyu_has(layout->aio_thread_dict)) /* it follows the public part, whose size varies */
        return pyu_task_word(graph, state, layout->thread_size, loop, what, error);
    uint64_t dict = 0;
    return pyu_task_word(graph, state, layout->aio_thread_dict, &dict, what, error) &&
           pyu_dict_get(objects, dict, "__asyncio_running_event_loop__", loop, error) &&
           (!*loop || !pyu_has(layout->aio_held_loop) ||
            pyu_task_word(graph, *loop, layout->aio_held_loop, loop, what, error));
}

/* Notes the loop of each of an interpreter's threads. A loop that two of them claim gets neither.
 */
static bool read_running_loops(pyu_task_graph *graph, const pyu_thread_list *list,
                               size_t interpreter, pyu_error *error) {
    for (size_t i = 0; i < list->threads.count; i++) {
        const pyu_listed_thread *thread = &list->threads.items[i];
        uint64_t loop = 0;
        if (thread->interpreter != interpreter)
            continue;
        if (!read_running_loop(graph, thread->state.address, &loop, error)) {
            if (pyu_error_is_fatal(error))
                return false;
        } else if (loop) {
            bool is_claimed = pyu_map_get(&graph->loop_threads, loop, 0) != PYU_NONE;
            if (!pyu_map_put(&graph->loop_threads, loop, 0, is_claimed ? list->threads.count : i))
                return PYU_FAIL_MEMORY(error);
        }
    }
    return true;
}

/* asyncio's own loops name the thread that runs them, and hold None while none does. That is exact
 * even in a subinterpreter, whose state may name its maker. */
static bool read_named_thread(pyu_object_reader *objects, uint64_t loop, uint64_t *pthread,
                              pyu_error *error) {
    uint64_t id = 0;
    if (pyu_attribute_get(objects, loop, "_thread_id", &id, error) &&
        (!id || pyu_read_unsigned(objects, id, pthread, error)))
        return true;
    *pthread = 0;
    return !pyu_error_is_fatal(error);
}

bool pyu_find_task_thread(pyu_task_graph *graph, const pyu_thread_list *list, uint32_t index,
                          pyu_error *error) {
    pyu_object_reader *objects = graph->objects;
    pyu_task_node *task = &graph->tasks.items[index];
    uint64_t loop = 0;
    if ((!index || task[-1].interpreter != task->interpreter) &&
        !read_running_loops(graph, list, task->interpreter, error))
        return false;
    if (!pyu_task_word(graph, task->address, objects->layout->aio_header, &loop, "the task", error))
        return false;
    uint32_t first = pyu_map_get(&graph->loops, loop, 0);
    if (first != PYU_NONE) {
        task->pthread = graph->tasks.items[first].pthread;
        task->thread_state = graph->tasks.items[first].thread_state;
        return true;
    }
    if (!pyu_map_put(&graph->loops, loop, 0, index))
        return PYU_FAIL_MEMORY(error);
    if (!read_named_thread(objects, loop, &task->pthread, error))
        return false;
    size_t found = pyu_map_get(&graph->loop_threads, loop, 0);
    bool is_running = found < list->threads.count;
    for (size_t i = 0; !is_running && task->pthread && i < list->threads.count; i++) {
        const pyu_listed_thread *thread = &list->threads.items[i];
        if (thread->interpreter == task->interpreter && thread->state.pthread == task->pthread)
            found = i;
    }
    if (found < list->threads.count) {
        const pyu_thread_state *state = &list->threads.items[found].state;
        task->thread_state = state->address;
        if (!task->pthread || !task->interpreter)
            task->pthread = state->pthread;
    }
    return true;
}
