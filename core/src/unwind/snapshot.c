/* Every stack of a stopped target. */
#include "base/sized.h"
#include "discovery/runtime.h"
#include "repr/locals.h"
#include "unwind/exception_text.h"
#include "unwind/garbage_collection.h"
#include "unwind/greenlet.h"
#include "unwind/salvage.h"
#include "unwind/thread_names.h"
#include "unwind/walker.h"

struct pyu_snapshot {
    pyu_interner interner;
    pyu_catalog catalog;
    PYU_ARRAY(pyu_thread) threads;
    pyu_error problem;
    size_t collection_count;
};

typedef struct reading {
    pyu_snapshot *snapshot;
    pyu_object_reader objects;
    pyu_code_cache codes;
    pyu_walker walker;
    pyu_thread_list list;
    pyu_thread_objects thread_objects;
    pyu_stack stack;
    pyu_snapshot_options options;
    size_t next_chosen; /* among the options' variable_threads */
    pyu_locals locals;
} reading;

/* A collection gets a frame only where the target records its place. */
static bool keep_frames(reading *read, size_t gc_depth, pyu_thread *thread, pyu_error *error) {
    const pyu_stack *stack = &read->stack;
    uint32_t *frames = malloc((stack->frames.count + 1) * sizeof *frames);
    uint64_t *anchors = malloc((stack->frames.count + 1) * sizeof *anchors);
    thread->frames = frames;
    thread->anchors = anchors;
    if (!frames || !anchors)
        return PYU_FAIL_MEMORY(error);
    size_t count = 0;
    for (size_t depth = stack->frames.count; depth > 0; depth--) {
        const pyu_frame *frame = &stack->frames.items[depth - 1];
        if (depth == gc_depth && pyu_has(read->objects.layout->gc_frame)) {
            if (!pyu_intern_collection(&read->snapshot->interner, &frames[count], error))
                return false;
            anchors[count++] = frame->anchor;
        }
        frames[count] = frame->location;
        anchors[count++] = frame->anchor;
    }
    thread->frame_count = count;
    return true;
}

static bool is_chosen(reading *read, size_t index) {
    const pyu_snapshot_options *options = &read->options;
    for (; read->next_chosen < options->variable_thread_count; read->next_chosen++) {
        if (options->variable_threads[read->next_chosen] >= index)
            return options->variable_threads[read->next_chosen] == index;
    }
    return !options->variable_threads;
}

static bool keep_variables(reading *read, pyu_thread *thread, pyu_error *error) {
    if (!is_chosen(read, (size_t)(thread - read->snapshot->threads.items)))
        return true;
    size_t count = read->stack.frames.count;
    read->locals.interpreter = read->list.interpreters.items[0].address;
    for (uint32_t i = 0; i < pyu_min(count, read->options.variable_frames); i++) {
        if (!pyu_locals_add_frame(&read->locals, read->stack.frames.items[count - 1 - i].address, i,
                                  error))
            return false;
    }
    pyu_variables variables = pyu_locals_take(&read->locals);
    thread->variables = variables.items;
    thread->variable_count = variables.count;
    return true;
}

static bool read_stack(reading *read, const pyu_thread_state *state, pyu_thread *thread,
                       pyu_error *error) {
    pyu_error problem;
    bool is_complete = pyu_walk_chain(&read->walker, state, &read->stack, &problem);
    if (!is_complete && pyu_error_is_fatal(&problem)) {
        *error = problem;
        return false;
    }
    bool is_greenlet = false;
    if (!pyu_is_in_greenlet(&read->objects, state, &read->stack, &is_greenlet, error))
        return false;
    if (is_greenlet) {
        thread->checked_by = PYU_CHECK_GREENLET;
    } else if (!is_complete) {
        if (!pyu_salvage_frames(&read->walker, state, &read->stack, &problem, error))
            return false;
        thread->fault = read->stack.fault;
        thread->problem = strdup(problem.message);
        if (!thread->problem)
            return PYU_FAIL_MEMORY(error);
    }
    return true;
}

static const pyu_thread_state *find_runner(const pyu_thread_list *list,
                                           const pyu_listed_thread *listed) {
    const pyu_thread_state *guest = &listed->state;
    const pyu_thread_state *runner = guest;
    if (!listed->interpreter || !pyu_is_on_c_stack(guest, guest->cframe))
        return runner;
    for (size_t i = 0; i < list->threads.count && !list->threads.items[i].interpreter; i++)
        runner = pyu_nearer_runner(guest, runner, &list->threads.items[i].state);
    return runner;
}

static bool read_thread(reading *read, const pyu_listed_thread *listed, pyu_thread *thread,
                        pyu_error *error) {
    const pyu_thread_state *state = &listed->state;
    pyu_interpreter *interpreter = &read->list.interpreters.items[listed->interpreter];
    const pyu_thread_state *runner = find_runner(&read->list, listed);
    bool has_base = pyu_has(read->objects.layout->thread_base_frame);
    *thread = (pyu_thread){
        .tid = runner->tid,
        .pthread = runner->pthread,
        .interpreter = interpreter->id,
        .name = PYU_NONE,
        .is_main = runner->pthread == read->list.main_pthread,
        .gil = interpreter->gil_address ? pyu_gil_of(&interpreter->gil, state) : PYU_GIL_UNKNOWN,
        .gil_condition = pyu_gil_condition(read->objects.layout, interpreter, state),
        .checked_by = has_base ? PYU_CHECK_BASE_FRAME : PYU_CHECK_CHAIN_END,
    };
    pyu_collection collection;
    if (!pyu_thread_identify(&read->objects, &read->thread_objects, runner->pthread,
                             &read->snapshot->interner, &thread->name, &thread->tid, error) ||
        !read_stack(read, state, thread, error) ||
        !pyu_find_collection(&read->codes, interpreter, state, &read->stack, &collection, error))
        return false;
    thread->is_collecting = collection.is_running;
    return keep_frames(read, collection.depth, thread, error) &&
           keep_variables(read, thread, error);
}

static bool read_all(reading *read, uint64_t runtime, pyu_error *error) {
    pyu_snapshot *snapshot = read->snapshot;
    if (!pyu_thread_list_read(&read->objects, runtime, &read->list, error) ||
        !pyu_thread_objects_read(&read->objects, &read->list, &read->thread_objects, error))
        return false;
    if (!PYU_RESERVE(snapshot->threads, read->list.threads.count))
        return PYU_FAIL_MEMORY(error);
    for (size_t i = 0; i < read->list.threads.count; i++) {
        pyu_thread *thread = &snapshot->threads.items[snapshot->threads.count++];
        const pyu_listed_thread *listed = &read->list.threads.items[i];
        if (!read_thread(read, listed, thread, error) ||
            !pyu_describe_exception(&read->walker, &listed->state, thread, error))
            return false;
    }
    for (size_t i = 0; i < read->list.interpreters.count; i++) {
        const pyu_interpreter *interpreter = &read->list.interpreters.items[i];
        snapshot->collection_count += interpreter->gc.collecting && !(i && interpreter->shares_gc);
    }
    snapshot->problem = read->list.problem;
    snapshot->catalog = pyu_interner_catalog(&snapshot->interner);
    return true;
}

bool pyu_snapshot_take(const pyu_runtime *runtime, const pyu_snapshot_options *options,
                       pyu_snapshot **snapshot, pyu_error *error) {
    *snapshot = calloc(1, sizeof **snapshot);
    if (!*snapshot)
        return PYU_FAIL_MEMORY(error);
    reading read = {
        .snapshot = *snapshot,
        .objects = pyu_object_reader_open(&runtime->target, &runtime->layout),
        .locals = {.objects = &read.objects, .interner = &(*snapshot)->interner},
    };
    read.codes = pyu_code_cache_open(&read.objects, &(*snapshot)->interner, PYU_CODES_FOR_ONE_STOP);
    read.walker = pyu_walker_open(&read.codes, true);
    pyu_copy_sized(&read.options, sizeof read.options, options);
    bool ok = read_all(&read, runtime->info.address, error);
    free(read.stack.frames.items);
    pyu_locals_free(&read.locals);
    pyu_thread_objects_free(&read.thread_objects);
    pyu_thread_list_free(&read.list);
    pyu_walker_free(&read.walker);
    pyu_code_cache_free(&read.codes);
    pyu_object_reader_free(&read.objects);
    if (!ok) {
        pyu_snapshot_destroy(*snapshot);
        *snapshot = NULL;
    }
    return ok;
}

void pyu_snapshot_destroy(pyu_snapshot *snapshot) {
    if (!snapshot)
        return;
    for (size_t i = 0; i < snapshot->threads.count; i++) {
        free((void *)snapshot->threads.items[i].frames);
        free((void *)snapshot->threads.items[i].anchors);
        free((void *)snapshot->threads.items[i].problem);
        free((void *)snapshot->threads.items[i].variables);
    }
    free(snapshot->threads.items);
    pyu_interner_free(&snapshot->interner);
    free(snapshot);
}

size_t pyu_snapshot_thread_count(const pyu_snapshot *snapshot) {
    return snapshot->threads.count;
}

const pyu_thread *pyu_snapshot_thread(const pyu_snapshot *snapshot, size_t index) {
    return index < snapshot->threads.count ? &snapshot->threads.items[index] : NULL;
}

const pyu_catalog *pyu_snapshot_catalog(const pyu_snapshot *snapshot) {
    return &snapshot->catalog;
}

const char *pyu_snapshot_problem(const pyu_snapshot *snapshot) {
    return snapshot->problem.status == PYU_OK ? NULL : snapshot->problem.message;
}

size_t pyu_snapshot_collection_count(const pyu_snapshot *snapshot) {
    return snapshot->collection_count;
}
