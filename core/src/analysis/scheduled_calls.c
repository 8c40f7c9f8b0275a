/* Every kind of timeout is a timer of the loop, whose callback knows the task that it will cancel
 * or the future that it will complete. So no library's timeouts need to be known here: it is enough
 * to see what each callback has at hand. Seeing too much only keeps a cycle from being called a
 * deadlock. */
#include "analysis/task_callbacks.h"
#include "analysis/task_waits.h"
#include "objects/attributes.h"
#include "objects/collections.h"
#include "objects/str.h"

enum { MAX_DEPTH = 12, MAX_ITEMS = 1 << 16, MAX_ATTRIBUTES = 256, MAX_NAMES = 256 };
enum { UVLOOP_LOOP_WORDS = 64, MAX_HANDLE_WORDS = 16 };
enum { TOUCHED, SEEN_AS_ATTRIBUTE }; /* the second key of the map */

typedef struct item {
    uint64_t object;
    uint8_t depth;
    bool is_attribute; /* then it counts only as a future, a callback or a list of those */
} item;

typedef struct search {
    pyu_task_graph *graph;
    pyu_object_reader *objects;
    pyu_map *touched;
    uint64_t loop;
    PYU_ARRAY(item) pending;
} search;

static bool push(search *self, uint64_t object, int depth, bool is_attribute, pyu_error *error) {
    if (!pyu_is_pointer(object) || object == self->loop || depth > MAX_DEPTH ||
        pyu_map_get(self->touched, object, TOUCHED) != PYU_NONE ||
        (is_attribute && pyu_map_get(self->touched, object, SEEN_AS_ATTRIBUTE) != PYU_NONE))
        return true;
    return (pyu_map_put(self->touched, object, is_attribute ? SEEN_AS_ATTRIBUTE : TOUCHED, 0) &&
            PYU_PUSH(self->pending, ((item){object, (uint8_t)depth, is_attribute}))) ||
           PYU_FAIL_MEMORY(error);
}

static bool push_items(search *self, item from, pyu_error *error) {
    pyu_sequence items;
    if (!pyu_locate_sequence(self->objects, from.object, &items, error))
        return false;
    for (uint64_t i = 0; i < pyu_min(items.count, MAX_ITEMS); i++) {
        uint64_t object = 0;
        if (!pyu_sequence_item(self->objects, &items, i, &object, error) ||
            !push(self, object, from.depth + 1, from.is_attribute, error))
            return false;
    }
    return true;
}

static bool push_members(search *self, item from, pyu_error *error) {
    pyu_addresses members = {0};
    bool ok = pyu_task_set_members(self->graph, from.object, &members, error);
    for (size_t i = 0; ok && i < pyu_min(members.count, MAX_ITEMS); i++)
        ok = push(self, members.items[i], from.depth + 1, true, error);
    free(members.items);
    return ok;
}

static bool push_attributes(search *self, item from, pyu_error *error) {
    pyu_attributes attributes;
    uint64_t name = 1, value = 0;
    if (!pyu_attributes_open(self->objects, from.object, &attributes, error))
        return false;
    attributes.items.count = pyu_min(attributes.items.count, MAX_ATTRIBUTES);
    for (int i = 0; name && i < MAX_ATTRIBUTES; i++) {
        if (!pyu_attributes_next(self->objects, &attributes, &name, &value, error) ||
            (name && !push(self, value, from.depth + 1, true, error)))
            return false;
    }
    return true;
}

/* The globals that a function names, if it also names `cancel`. To follow those of every function
 * would reach most of a program. Names are interned, so their addresses are compared. */
static bool push_globals(search *self, uint64_t function, int depth, pyu_error *error) {
    pyu_object_reader *objects = self->objects;
    uint64_t code = 0, globals = 0, key = 1, value = 0, names[MAX_NAMES];
    bool cancels = false;
    pyu_sequence tuple;
    pyu_items items;
    if (!pyu_read_member(objects, function, objects->layout->function_code, &code, error) ||
        !pyu_locate_tuple_member(objects, code, objects->layout->code_names, &tuple, error))
        return false;
    size_t count = pyu_min(tuple.count, MAX_NAMES);
    for (size_t i = 0; i < count; i++) {
        if (!pyu_sequence_item(objects, &tuple, i, &names[i], error) ||
            (!cancels && !pyu_str_equals(objects, names[i], "cancel", &cancels, error)))
            return false;
    }
    if (!cancels)
        return true;
    if (!pyu_read_member(objects, function, objects->layout->aio_globals, &globals, error) ||
        !pyu_dict_items(objects, globals, &items, error))
        return false;
    items.count = pyu_min(items.count, MAX_ITEMS);
    objects->fields_read += items.count;
    while (key) {
        if (!pyu_items_next(objects, &items, &key, &value, error))
            return false;
        for (size_t i = 0; key && i < count; i++) {
            if (names[i] == key && !push(self, value, depth, false, error))
                return false;
        }
    }
    return true;
}

static bool push_function(search *self, uint64_t function, int depth, pyu_error *error) {
    pyu_addresses values = {0};
    uint64_t defaults = 0;
    bool ok = pyu_read_member(self->objects, function, self->graph->layout->function_defaults,
                              &defaults, error) &&
              push(self, defaults, depth, false, error) &&
              push_globals(self, function, depth, error) &&
              pyu_read_closure(self->graph, function, &values, error);
    for (size_t i = 0; ok && i < values.count; i++)
        ok = push(self, values.items[i], depth, false, error);
    free(values.items);
    return ok;
}

static bool expand(search *self, item from, pyu_error *error) {
    const uint64_t plain = PYU_TYPE_INT | PYU_TYPE_BYTES | PYU_TYPE_STR | PYU_TYPE_CLASS;
    pyu_task_graph *graph = self->graph;
    int depth = from.depth + 1;
    bool is_future = false;
    pyu_callback callback;
    pyu_class class;
    if (!pyu_class_of(&graph->classifier, from.object, &class, error))
        return false;
    pyu_type type = class.type;
    if (class.kind == PYU_KIND_SET)
        return from.is_attribute || push_members(self, from, error);
    if ((type.flags & plain) || ((type.flags & PYU_TYPE_DICT) && !(type.flags & PYU_TYPE_HEAP)))
        return true;
    if (type.flags & (PYU_TYPE_LIST | PYU_TYPE_TUPLE))
        return push_items(self, from, error);
    if (!pyu_task_is_a(graph, from.object, graph->classes.future, &is_future, error) ||
        !pyu_read_callback(graph, from.object, &callback, error))
        return false;
    if (is_future && from.is_attribute)
        return push(self, from.object, from.depth, false, error);
    if (callback.function || callback.owner || callback.wrapped)
        return push(self, callback.owner, depth, false, error) &&
               push(self, callback.wrapped, depth, false, error) &&
               push(self, callback.arguments, depth, false, error) &&
               (!callback.function || push_function(self, callback.function, depth, error));
    return from.is_attribute || !(type.flags & PYU_TYPE_HEAP) || push_attributes(self, from, error);
}

/* Some of what was pushed only had the size of a method, or is no object at all. */
static bool expand_all(search *self, pyu_error *error) {
    for (size_t i = 0; i < self->pending.count; i++) {
        item next = self->pending.items[i];
        if (!pyu_task_check_work(self->graph, next.object, error) ||
            (!expand(self, next, error) &&
             (pyu_error_is_fatal(error) || error->status == PYU_LIMIT)))
            return false;
    }
    return true;
}

/* The call that resumes a task is a method of that task, and is given the future that it awaited.
 */
static bool is_wakeup(search *self, uint64_t function, uint64_t arguments, bool *is,
                      pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    pyu_callback callback;
    pyu_sequence items;
    uint64_t future = 0;
    *is = false;
    return (pyu_read_callback(graph, function, &callback, error) &&
            (pyu_map_get(&graph->by_address, callback.owner, 0) == PYU_NONE ||
             (pyu_locate_sequence(self->objects, arguments, &items, error) &&
              (items.count != 1 ||
               (pyu_sequence_item(self->objects, &items, 0, &future, error) &&
                pyu_task_is_a(graph, future, graph->classes.future, is, error)))))) ||
           !pyu_error_is_fatal(error);
}

/* ---- asyncio's own loops ---- */

static bool add_handle(search *self, uint64_t handle, pyu_error *error) {
    uint64_t function = 0, arguments = 0;
    bool wakes = false;
    return pyu_task_attribute(self->graph, handle, "_callback", &function, error) &&
           pyu_task_attribute(self->graph, handle, "_args", &arguments, error) &&
           ((function && arguments) ||
            PYU_FAIL(error, PYU_UNSUPPORTED, handle,
                     "the loop's queue of calls is being changed, or its layout is not known")) &&
           is_wakeup(self, function, arguments, &wakes, error) &&
           (wakes ||
            (push(self, function, 0, false, error) && push(self, arguments, 0, false, error)));
}

static bool read_deque(search *self, uint64_t object, pyu_addresses *members, pyu_error *error) {
    pyu_deque deque;
    if (!pyu_deque_open(self->objects, object, &deque, error))
        return false;
    if (deque.count > PYU_MAX_TASKS)
        return pyu_fail_corrupt(error, "the deque", object, "has an impossible size");
    for (uint64_t i = 0; i < deque.count; i++) {
        uint64_t member = 0;
        if (!pyu_task_check_work(self->graph, object, error) ||
            !pyu_deque_next(self->objects, &deque, &member, error))
            return false;
        if (!PYU_PUSH(*members, member))
            return PYU_FAIL_MEMORY(error);
    }
    return true;
}

static bool add_queues(search *self, uint64_t timers, uint64_t ready, pyu_error *error) {
    pyu_addresses handles = {0};
    bool ok = pyu_task_sequence_members(self->graph, timers, &handles, error) &&
              read_deque(self, ready, &handles, error);
    for (size_t i = 0; ok && i < handles.count; i++)
        ok = add_handle(self, handles.items[i], error);
    free(handles.items);
    return ok;
}

/* The call that is being made has left those queues. And before 3.12, a wait_for that has timed
 * out cancels its task in a later step. */
static bool add_frame(search *self, const pyu_frame *frame, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    uint64_t object = 0;
    bool is_none = false;
    if (pyu_task_frame_runs(graph, frame, "asyncio/tasks.py", "wait_for"))
        return pyu_task_variable(graph, frame->address, "fut", &object, error) &&
               push(self, object, 0, false, error);
    if (!pyu_task_frame_runs(graph, frame, "asyncio/base_events.py", "_run_once"))
        return true;
    return pyu_task_variable(graph, frame->address, "handle", &object, error) &&
           (!object || (pyu_task_is_none(graph, object, &is_none, error) &&
                        (is_none || add_handle(self, object, error))));
}

static bool add_stack(search *self, const pyu_thread_list *list, uint64_t state, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    pyu_walker walker = pyu_walker_open(self->objects, graph->strings, graph->codes, false);
    pyu_stack stack = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < list->threads.count; i++) {
        if (list->threads.items[i].state.address == state)
            ok = pyu_walk_chain(&walker, &list->threads.items[i].state, &stack, error) ||
                 !pyu_error_is_fatal(error);
    }
    for (size_t i = 0; ok && i < stack.frames.count; i++)
        ok = add_frame(self, &stack.frames.items[i], error);
    free(stack.frames.items);
    pyu_walker_free(&walker);
    return ok;
}

/* ---- uvloop, whose structs are private ---- */

/* A callback is followed by its arguments, wherever a release keeps them. The first word is
 * Cython's table of methods. */
static bool add_uvloop_handle(search *self, uint64_t handle, int64_t size, pyu_error *error) {
    uint64_t words[MAX_HANDLE_WORDS + 1] = {0};
    int64_t start = self->graph->layout->aio_header + 8;
    size_t count = size > start ? pyu_min((uint64_t)(size - start) / 8, MAX_HANDLE_WORDS) : 0;
    if (!pyu_read_part(self->objects, handle + (uint64_t)start, words, count * 8, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        bool wakes = false;
        if (pyu_is_pointer(words[i]) && (!is_wakeup(self, words[i], words[i + 1], &wakes, error) ||
                                         (!wakes && !push(self, words[i], 0, false, error))))
            return false;
    }
    return true;
}

/* Among its first members, the loop has a deque of ready calls and a set of timers. */
static bool list_uvloop_members(search *self, pyu_addresses *members, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    bool has_deque = false, has_set = false;
    for (int32_t i = 1; i < UVLOOP_LOOP_WORDS; i++) {
        uint64_t word = 0;
        pyu_class class;
        if (!pyu_task_word(graph, self->loop, graph->layout->aio_header + 8 * i, &word, "the loop",
                           error))
            return false;
        if (!pyu_is_pointer(word))
            continue;
        if (!pyu_class_of(&graph->classifier, word, &class, error)) {
            if (pyu_error_is_fatal(error))
                return false;
            continue;
        }
        has_deque |= class.library == PYU_LIBRARY_DEQUE;
        has_set |= class.kind == PYU_KIND_SET;
        if ((class.library == PYU_LIBRARY_DEQUE && !read_deque(self, word, members, error)) ||
            (class.kind == PYU_KIND_SET && !pyu_task_set_members(graph, word, members, error)))
            return false;
    }
    return (has_deque && has_set) || pyu_task_fail_unknown(error, "uvloop", "its set of timers");
}

static bool add_uvloop(search *self, uint64_t interpreter, pyu_error *error) {
    pyu_object_reader *objects = self->objects;
    uint64_t module = 0, loop_class = 0, handle_class = 0, timer_class = 0;
    bool is_uvloop = false;
    if (!pyu_module_get(objects, interpreter, "uvloop.loop", &module, error) ||
        !pyu_attribute_get(objects, module, "Loop", &loop_class, error) ||
        !pyu_attribute_get(objects, module, "Handle", &handle_class, error) ||
        !pyu_attribute_get(objects, module, "TimerHandle", &timer_class, error) ||
        !pyu_task_is_a(self->graph, self->loop, loop_class, &is_uvloop, error))
        return false;
    if (!is_uvloop)
        return PYU_FAIL(error, PYU_UNSUPPORTED, self->loop,
                        "the timers of this kind of event loop cannot be read");
    if (!handle_class || !timer_class)
        return pyu_task_fail_unknown(error, "uvloop", "TimerHandle");
    pyu_addresses members = {0};
    bool ok = list_uvloop_members(self, &members, error);
    for (size_t i = 0; ok && i < members.count; i++) {
        pyu_type type;
        ok = pyu_task_check_work(self->graph, self->loop, error) &&
             pyu_read_type_of(objects, members.items[i], &type, error) &&
             ((type.address != handle_class && type.address != timer_class) ||
              add_uvloop_handle(self, members.items[i], type.basic_size, error));
    }
    free(members.items);
    return ok;
}

bool pyu_read_scheduled_calls(pyu_task_graph *graph, const pyu_thread_list *list, uint32_t task,
                              pyu_map *touched, pyu_error *error) {
    const pyu_task_node *node = &graph->tasks.items[task];
    uint64_t interpreter = list->interpreters.items[node->interpreter].address;
    search self = {.graph = graph, .objects = graph->objects, .touched = touched};
    uint64_t timers = 0, ready = 0;
    bool ok = pyu_find_task_classes(graph, interpreter, error) &&
              pyu_task_word(graph, node->address, graph->layout->aio_header, &self.loop, "the task",
                            error) &&
              pyu_task_attribute(graph, self.loop, "_scheduled", &timers, error) &&
              pyu_task_attribute(graph, self.loop, "_ready", &ready, error) &&
              (timers && ready ? add_queues(&self, timers, ready, error)
                               : add_uvloop(&self, interpreter, error)) &&
              add_stack(&self, list, node->thread_state, error) && expand_all(&self, error);
    free(self.pending.items);
    return ok;
}
