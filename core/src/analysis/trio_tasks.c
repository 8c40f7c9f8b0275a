/* The finder of trio's tasks. They are plain Python objects, so all is found by name. */
#include "analysis/task_access.h"
#include "objects/attributes.h"
#include "objects/str.h"
#include "objects/variables.h"

enum { MAX_ATTRIBUTES = 256, MAX_THREADS = 1 << 20 };
/* The dict with each thread's attributes is the fourth or the fifth member of a threading.local. */
enum { FIRST_LOCAL_MEMBER = 24, LAST_LOCAL_MEMBER = 32 };

typedef struct trio_task {
    uint64_t address, number;
    uint64_t coroutine, name, parent_nursery, child_nurseries;
} trio_task;

typedef struct finder {
    pyu_task_graph *graph;
    pyu_object_reader *objects;
    const pyu_thread_list *list;
    size_t interpreter;
    pyu_map runner_threads;     /* from a runner to an index into the list of threads */
    size_t thread;              /* whose frame is being searched */
    PYU_ARRAY(trio_task) tasks; /* of one runner */
} finder;

static bool fail_unknown(pyu_error *error, uint64_t object, const char *lack) {
    return PYU_FAIL(error, PYU_UNSUPPORTED, object,
                    "the layout of this release of trio is not known: %s was not found", lack);
}

/* Finds all of these attributes in one pass over the object's slots and dict. */
static bool get_attributes(finder *self, uint64_t object, const char *const *names,
                           uint64_t *values, size_t count, pyu_error *error) {
    pyu_attributes attributes;
    size_t found = 0;
    memset(values, 0, count * sizeof *values);
    if (!pyu_attributes_open(self->objects, object, &attributes, error))
        return false;
    attributes.items.count = pyu_min(attributes.items.count, MAX_ATTRIBUTES);
    for (size_t seen = 0; found < count && seen < MAX_ATTRIBUTES; seen++) {
        uint64_t name = 0, value = 0;
        if (!pyu_attributes_next(self->objects, &attributes, &name, &value, error))
            return false;
        if (!name)
            break;
        bool is_equal = false;
        for (size_t i = 0; i < count && !is_equal; i++) {
            if (!values[i] && !pyu_str_equals(self->objects, name, names[i], &is_equal, error))
                return false;
            values[i] = is_equal ? value : values[i];
        }
        found += is_equal;
    }
    for (size_t i = 0; i < count; i++) {
        if (!values[i])
            return fail_unknown(error, object, names[i]);
    }
    return true;
}

static bool get_attribute(finder *self, uint64_t object, const char *name, uint64_t *value,
                          pyu_error *error) {
    return get_attributes(self, object, &name, value, 1, error);
}

static bool note_runner(void *context, const pyu_frame_variable *variable, pyu_error *error) {
    finder *self = context;
    bool is_runner = false;
    return pyu_str_equals(self->objects, variable->name, "runner", &is_runner, error) &&
           (!is_runner || pyu_map_put(&self->runner_threads, variable->value, 0, self->thread) ||
            PYU_FAIL_MEMORY(error));
}

static bool is_run(const pyu_task_graph *graph, const pyu_frame *frame) {
    pyu_catalog catalog = pyu_interner_catalog(graph->codes->interner);
    const uint64_t *bounds = &catalog.string_starts[catalog.locations[frame->location].function];
    return bounds[1] - bounds[0] == strlen("run") &&
           memcmp(catalog.text + bounds[0], "run", strlen("run")) == 0;
}

/* A runner does not name its thread, but that thread's trio.run() holds it in a variable. In guest
 * mode there is no such frame. */
static bool find_runner_threads(finder *self, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    const pyu_thread_list *list = self->list;
    pyu_walker walker = pyu_walker_open(self->objects, graph->codes->interner, graph->codes, false);
    pyu_classifier classifier =
        pyu_classifier_open(self->objects, list->interpreters.items[0].address);
    pyu_stack stack = {0};
    bool ok = true;
    for (self->thread = 0; ok && self->thread < list->threads.count; self->thread++) {
        const pyu_listed_thread *thread = &list->threads.items[self->thread];
        if (thread->interpreter != self->interpreter)
            continue;
        ok = pyu_walk_chain(&walker, &thread->state, &stack, error) || !pyu_error_is_fatal(error);
        for (size_t i = 0; ok && i < stack.frames.count; i++) {
            const pyu_frame *frame = &stack.frames.items[i];
            ok = !is_run(graph, frame) ||
                 pyu_visit_variables(&classifier, frame->address, note_runner, self, error) ||
                 !pyu_error_is_fatal(error);
        }
    }
    free(stack.frames.items);
    pyu_classifier_free(&classifier);
    pyu_walker_free(&walker);
    return ok;
}

static bool list_task(finder *self, uint64_t address, pyu_error *error) {
    static const char *const names[] = {"coro", "name", "_parent_nursery", "_child_nurseries",
                                        "_counter"};
    uint64_t values[PYU_COUNT_OF(names)];
    if (!pyu_task_check_work(self->graph, address, error) ||
        !get_attributes(self, address, names, values, PYU_COUNT_OF(names), error))
        return false;
    trio_task task = {address, 0, values[0], values[1], values[2], values[3]};
    return pyu_read_unsigned(self->objects, values[4], &task.number, error) &&
           (PYU_PUSH(self->tasks, task) || PYU_FAIL_MEMORY(error));
}

static int by_number(const void *left, const void *right) {
    const trio_task *a = left, *b = right;
    return a->number != b->number ? (a->number > b->number) - (a->number < b->number)
                                  : (a->address > b->address) - (a->address < b->address);
}

/* From the oldest, so that a parent comes before its children. */
static bool list_tasks(finder *self, uint64_t runner, pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    pyu_addresses members = {0};
    uint64_t set = 0;
    self->tasks.count = 0;
    bool ok =
        get_attribute(self, runner, "tasks", &set, error) &&
        pyu_task_continue_after(graph, pyu_task_set_members(graph, set, &members, error), error);
    for (size_t i = 0; ok && i < members.count; i++)
        ok = pyu_task_continue_after(graph, list_task(self, members.items[i], error), error);
    free(members.items);
    if (self->tasks.count)
        qsort(self->tasks.items, self->tasks.count, sizeof *self->tasks.items, by_number);
    return ok;
}

/* Each task is the awaiter of those in its nurseries. `nurseries` maps one to that task's index,
 * and with a second key of 1, to its own place among that task's. */
static bool note_nurseries(finder *self, const trio_task *task, size_t index, pyu_map *nurseries,
                           pyu_error *error) {
    pyu_addresses own = {0};
    bool ok = pyu_task_sequence_members(self->graph, task->child_nurseries, &own, error);
    for (size_t i = 0; ok && i < own.count; i++)
        ok = (pyu_map_put(nurseries, own.items[i], 0, index) &&
              pyu_map_put(nurseries, own.items[i], 1, i)) ||
             PYU_FAIL_MEMORY(error);
    free(own.items);
    return ok;
}

static bool link_to_parent(finder *self, const trio_task *task, const pyu_map *nurseries,
                           pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    pyu_task_node *node = &graph->tasks.items[pyu_map_get(&graph->by_address, task->address, 0)];
    uint32_t parent = pyu_map_get(nurseries, task->parent_nursery, 0);
    pyu_type type;
    if (parent == PYU_NONE) /* the first task has None */
        return (pyu_read_type_of(self->objects, task->parent_nursery, &type, error) &&
                (!(type.flags & PYU_TYPE_HEAP) ||
                 pyu_fail_corrupt(error, "the nursery", task->parent_nursery, "has no task"))) ||
               pyu_task_record_problem(graph, node, "its awaiters may be missing: ", error);
    node->nursery = 1 + pyu_map_get(nurseries, task->parent_nursery, 1);
    node->first_awaiter = (uint32_t)graph->awaiters.count;
    node->awaiter_count = 1;
    return PYU_PUSH(graph->awaiters, parent) || PYU_FAIL_MEMORY(error);
}

static bool add_task(finder *self, const trio_task *task, pyu_task_node node, pyu_map *nurseries,
                     pyu_error *error) {
    pyu_task_graph *graph = self->graph;
    const char *what = "the task's name";
    size_t index = graph->tasks.count;
    pyu_str str;
    node.address = task->address;
    if (!pyu_task_add(graph, node, error))
        return false;
    if (graph->tasks.count == index)
        return pyu_fail_corrupt(error, "the task", task->address, "is listed twice");
    pyu_task_node *added = &graph->tasks.items[index];
    bool is_named = pyu_locate_str(self->objects, task->name, &str, what, error) &&
                    pyu_intern_str(self->objects, &str, graph->strings, &added->name, what, error);
    return (is_named || !pyu_error_is_fatal(error)) &&
           (pyu_read_await_chain(graph, added, task->coroutine, error) ||
            pyu_task_record_problem(graph, added, "", error)) &&
           (note_nurseries(self, task, index, nurseries, error) ||
            pyu_task_record_problem(graph, added, "its nurseries may be missing: ", error));
}

static bool add_runner(finder *self, uint64_t runner, pyu_error *error) {
    pyu_task_node node = {.interpreter = self->interpreter};
    pyu_map nurseries = {0};
    uint32_t thread = pyu_map_get(&self->runner_threads, runner, 0);
    if (thread != PYU_NONE) {
        node.pthread = self->list->threads.items[thread].state.pthread;
        node.thread_state = self->list->threads.items[thread].state.address;
    }
    bool ok = list_tasks(self, runner, error);
    for (size_t i = 0; ok && i < self->tasks.count; i++)
        ok = add_task(self, &self->tasks.items[i], node, &nurseries, error);
    for (size_t i = 0; ok && i < self->tasks.count; i++)
        ok = link_to_parent(self, &self->tasks.items[i], &nurseries, error);
    pyu_map_clear(&nurseries);
    return ok;
}

/* Opens the dict whose values are each thread's attributes of a threading.local. */
static bool open_thread_dicts(finder *self, uint64_t interpreter, uint64_t local, pyu_items *items,
                              pyu_error *error) {
    pyu_object_reader *objects = self->objects;
    uint64_t module = 0, class = 0;
    bool is_local = false;
    if (!pyu_module_get(objects, interpreter, "_thread", &module, error) ||
        !pyu_attribute_get(objects, module, "_local", &class, error) ||
        (local && !pyu_task_is_a(self->graph, local, class, &is_local, error)))
        return false;
    for (int32_t at = FIRST_LOCAL_MEMBER; is_local && at <= LAST_LOCAL_MEMBER; at += 8) {
        uint64_t member = 0;
        pyu_type type = {0};
        if (!pyu_read_member(objects, local, objects->layout->aio_header + at, &member, error) ||
            (member && !pyu_read_type_of(objects, member, &type, error)))
            return false;
        if (type.flags & PYU_TYPE_DICT)
            return pyu_dict_items(objects, member, items, error);
    }
    return fail_unknown(error, local, "GLOBAL_RUN_CONTEXT");
}

static bool add_runners(finder *self, pyu_items *threads, pyu_error *error) {
    bool has_threads = false;
    threads->count = pyu_min(threads->count, MAX_THREADS);
    for (;;) {
        uint64_t key = 0, attributes = 0, runner = 0;
        if (!pyu_items_next(self->objects, threads, &key, &attributes, error))
            return false;
        if (!key)
            return true;
        if (!pyu_dict_get(self->objects, attributes, "runner", &runner, error) ||
            (runner && !has_threads && !find_runner_threads(self, error)) ||
            (runner &&
             !pyu_task_continue_after(self->graph, add_runner(self, runner, error), error)))
            return false;
        has_threads |= runner != 0;
    }
}

bool pyu_read_trio_tasks(pyu_task_graph *graph, const pyu_thread_list *list, size_t interpreter,
                         pyu_error *error) {
    pyu_object_reader *objects = graph->objects;
    uint64_t address = list->interpreters.items[interpreter].address;
    uint64_t module = 0, run = 0, local = 0;
    if (!pyu_module_get(objects, address, "trio", &module, error) ||
        !pyu_attribute_get(objects, module, "open_nursery", &run, error))
        return false;
    if (!run) /* it is still being imported, or is some other module of that name */
        return true;
    pyu_task_note_library(graph);
    finder self = {.graph = graph, .objects = objects, .list = list, .interpreter = interpreter};
    pyu_items threads;
    bool ok = pyu_module_get(objects, address, "trio._core._run", &module, error) &&
              pyu_attribute_get(objects, module, "GLOBAL_RUN_CONTEXT", &local, error) &&
              open_thread_dicts(&self, address, local, &threads, error) &&
              add_runners(&self, &threads, error);
    pyu_map_clear(&self.runner_threads);
    free(self.tasks.items);
    return ok;
}
