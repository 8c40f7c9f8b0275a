/* Finds the tasks of one interpreter: in asyncio's sets, and from 3.14 in its linked lists. */
#include "analysis/task_access.h"
#include "objects/dict.h"
#include "objects/str.h"

/* The words of the section .AsyncioDebug. */
enum {
    DEBUG_TASK_SIZE = 0,
    DEBUG_TASK_NAME = 1,
    DEBUG_TASK_AWAITED_BY = 2,
    DEBUG_TASK_COROUTINE = 5,
    DEBUG_TASK_NODE = 6,
    DEBUG_INTERPRETER_SIZE = 7,
    DEBUG_INTERPRETER_HEAD = 8,
    DEBUG_THREAD_SIZE = 9,
    DEBUG_RUNNING_LOOP = 10,
    DEBUG_THREAD_HEAD = 12,
    DEBUG_WORDS = 13,
};
enum { MAX_SECTIONS = 8, MAX_STRUCT_SIZE = 1 << 24, NODE_NEXT = 0, NODE_PREVIOUS = 8 };
enum { NODE_SIZE = 16 };

static const char LIST[] = "the list of tasks";

static bool fits(uint64_t head, uint64_t size) {
    return size >= NODE_SIZE && size < MAX_STRUCT_SIZE && head <= size - NODE_SIZE && head % 8 == 0;
}

/* The heads move between patch releases. The task itself has fields that are not published, so a
 * section counts only if it describes the task that the table knows. */
static bool locate_heads(pyu_task_graph *graph, pyu_error *error) {
    pyu_object_reader *objects = graph->objects;
    const pyu_layout *layout = objects->layout;
    const pyu_target *target = objects->reader.target;
    uint64_t sections[MAX_SECTIONS];
    size_t count = 0;
    if (target->lookup)
        count = target->lookup(target->context, ".AsyncioDebug", sections, MAX_SECTIONS);
    graph->has_heads = true;
    graph->running_loop = layout->aio_running_loop;
    graph->thread_head = layout->aio_thread_head;
    graph->interpreter_head = layout->aio_interp_head;
    for (size_t i = 0; i < pyu_min(count, MAX_SECTIONS); i++) {
        uint64_t words[DEBUG_WORDS];
        if (!pyu_read(&objects->reader, sections[i], words, sizeof words, "the section", error)) {
            if (pyu_error_is_fatal(error))
                return false;
        } else if (words[DEBUG_TASK_SIZE] == (uint64_t)layout->aio_task_size &&
                   words[DEBUG_TASK_NAME] == (uint64_t)layout->aio_task_name &&
                   words[DEBUG_TASK_AWAITED_BY] == (uint64_t)layout->aio_awaited_by &&
                   words[DEBUG_TASK_COROUTINE] == (uint64_t)layout->aio_task_coroutine &&
                   words[DEBUG_TASK_NODE] == (uint64_t)layout->aio_task_node &&
                   fits(words[DEBUG_RUNNING_LOOP], words[DEBUG_THREAD_SIZE]) &&
                   fits(words[DEBUG_THREAD_HEAD], words[DEBUG_THREAD_SIZE]) &&
                   fits(words[DEBUG_INTERPRETER_HEAD], words[DEBUG_INTERPRETER_SIZE])) {
            graph->running_loop = (int32_t)words[DEBUG_RUNNING_LOOP];
            graph->thread_head = (int32_t)words[DEBUG_THREAD_HEAD];
            graph->interpreter_head = (int32_t)words[DEBUG_INTERPRETER_HEAD];
        }
    }
    return true;
}

static bool count_foreign(pyu_task_graph *graph, uint64_t object, pyu_error *error) {
    pyu_object_reader *objects = graph->objects;
    uint64_t state = 0;
    bool is_pending = true;
    if (!pyu_attribute_get(objects, object, "_state", &state, error) ||
        (state && !pyu_str_equals(objects, state, "PENDING", &is_pending, error)))
        return false;
    graph->foreign += is_pending;
    return true;
}

static bool add_task(pyu_task_graph *graph, pyu_task_node task, pyu_error *error) {
    uint64_t state = 0;
    if (!pyu_task_field(graph, task.address, graph->layout->aio_state, &state, error))
        return false;
    return (uint32_t)state != PYU_FUTURE_PENDING || pyu_task_add(graph, task, error);
}

/* Each link must be answered by one back, which also rules out a cycle that avoids the head. */
static bool add_list(pyu_task_graph *graph, uint64_t head, pyu_task_node task, pyu_error *error) {
    for (uint64_t node = head;;) {
        uint64_t next = 0;
        uint64_t back = 0;
        bool is_task = false;
        if (!pyu_task_word(graph, node, NODE_NEXT, &next, LIST, error) ||
            (next && !pyu_task_word(graph, next, NODE_PREVIOUS, &back, LIST, error)))
            return false;
        if (back != node)
            return pyu_fail_corrupt(error, LIST, head, "has a broken link");
        if (next == head)
            return true;
        node = next;
        task.address = node - (uint64_t)graph->layout->aio_task_node;
        if (!pyu_task_is_a(graph, task.address, graph->classes.task, &is_task, error))
            return false;
        if (!is_task)
            return pyu_fail_corrupt(error, LIST, head, "holds something that is no task");
        if (!add_task(graph, task, error))
            return false;
    }
}

static bool add_lists(pyu_task_graph *graph, const pyu_thread_list *list, size_t interpreter,
                      pyu_error *error) {
    if (!graph->has_heads && !locate_heads(graph, error))
        return false;
    for (size_t i = 0; i < list->threads.count; i++) {
        const pyu_listed_thread *thread = &list->threads.items[i];
        pyu_task_node task = {.interpreter = interpreter};
        uint64_t head = thread->state.address + (uint64_t)graph->thread_head;
        if (thread->interpreter == interpreter &&
            !pyu_task_continue_after(graph, add_list(graph, head, task, error), error))
            return false;
    }
    /* It inherits the tasks of threads that have ended. */
    uint64_t head =
        list->interpreters.items[interpreter].address + (uint64_t)graph->interpreter_head;
    return add_list(graph, head, (pyu_task_node){.interpreter = interpreter}, error);
}

static bool add_member(pyu_task_graph *graph, pyu_task_node task, bool is_weak, pyu_error *error) {
    pyu_object_reader *objects = graph->objects;
    int32_t header = objects->layout->aio_header;
    bool is_task = false;
    bool has_died = false;
    if ((is_weak &&
         !pyu_task_word(graph, task.address, header, &task.address, "the reference", error)) ||
        !pyu_task_is_none(graph, task.address, &has_died, error) ||
        !pyu_task_is_a(graph, task.address, graph->classes.task, &is_task, error))
        return false;
    if (is_task)
        return add_task(graph, task, error);
    return has_died || count_foreign(graph, task.address, error);
}

static bool add_set(pyu_task_graph *graph, uint64_t set, size_t interpreter, bool is_weak,
                    pyu_error *error) {
    pyu_addresses members = {0};
    bool ok =
        pyu_task_continue_after(graph, pyu_task_set_members(graph, set, &members, error), error);
    for (size_t i = 0; ok && i < members.count; i++) {
        pyu_task_node task = {.address = members.items[i], .interpreter = interpreter};
        ok = pyu_task_continue_after(graph, add_member(graph, task, is_weak, error), error);
    }
    free(members.items);
    return ok;
}

/* The module defines this name after its sets. */
static bool check_still_loading(pyu_object_reader *objects, uint64_t module, pyu_error *error) {
    uint64_t function = 0;
    return pyu_attribute_get(objects, module, "_register_task", &function, error) &&
           (!function || pyu_task_fail_unknown(error, "asyncio", "its set of tasks"));
}

static bool add_sets(pyu_task_graph *graph, uint64_t module, size_t interpreter, pyu_error *error) {
    pyu_object_reader *objects = graph->objects;
    uint64_t weak_set = 0;
    uint64_t references = 0;
    uint64_t eager = 0;
    return pyu_attribute_get(objects, module, "_scheduled_tasks", &weak_set, error) &&
           (weak_set || pyu_attribute_get(objects, module, "_all_tasks", &weak_set, error)) &&
           pyu_attribute_get(objects, weak_set, "data", &references, error) &&
           (references || check_still_loading(objects, module, error)) &&
           add_set(graph, references, interpreter, true, error) &&
           pyu_attribute_get(objects, module, "_eager_tasks", &eager, error) &&
           add_set(graph, eager, interpreter, false, error);
}

bool pyu_find_task_classes(pyu_task_graph *graph, uint64_t interpreter, pyu_error *error) {
    pyu_object_reader *objects = graph->objects;
    pyu_task_classes found = {0};
    uint64_t module = 0;
    pyu_type type;
    graph->classes = found;
    if (!pyu_module_get(objects, interpreter, "_asyncio", &module, error) ||
        !pyu_attribute_get(objects, module, "Task", &found.task, error) ||
        !pyu_attribute_get(objects, module, "Future", &found.future, error) ||
        (found.task && !pyu_read_type(objects, found.task, &type, error)))
        return false;
    if (!found.task)
        return true;
    graph->loaded_kinds |= 1 << PYU_TASK_ASYNCIO;
    if (type.basic_size == objects->layout->aio_task_size - objects->layout->aio_late_member_size)
        found.missing_size = objects->layout->aio_late_member_size;
    else if (type.basic_size != objects->layout->aio_task_size)
        return pyu_fail_corrupt(error, "the class Task", found.task, "has an unknown layout");
    graph->classes = found;
    bool ok = pyu_module_get(objects, interpreter, "_functools", &module, error) &&
              pyu_attribute_get(objects, module, "partial", &graph->classes.partial, error);
    return pyu_task_continue_without_waits(graph, ok, error);
}

bool pyu_find_tasks(pyu_task_graph *graph, const pyu_thread_list *list, size_t interpreter,
                    pyu_error *error) {
    pyu_object_reader *objects = graph->objects;
    uint64_t address = list->interpreters.items[interpreter].address;
    uint64_t module = 0;
    if (!pyu_find_task_classes(graph, address, error))
        return pyu_task_continue_after(graph, false, error);
    if (graph->classes.task && pyu_has(objects->layout->aio_task_node) &&
        !pyu_task_continue_after(graph, add_lists(graph, list, interpreter, error), error))
        return false;
    bool ok = pyu_module_get(objects, address, "asyncio.tasks", &module, error) &&
              add_sets(graph, module, interpreter, error);
    return pyu_task_continue_after(graph, ok, error);
}
