/* Reads the threads of a stopped target into a snapshot: one at a time, or all at once. */
#include "unwind/inspector.h"

#include "base/sized.h"
#include "discovery/runtime.h"
#include "repr/locals.h"
#include "unwind/exception_text.h"
#include "unwind/garbage_collection.h"
#include "unwind/greenlet.h"
#include "unwind/salvage.h"
#include "unwind/snapshot.h"
#include "unwind/thread_names.h"
#include "unwind/walker.h"

/* Adding a string may move the catalog's arrays, so each public function ends with this. */
static bool publish(pyu_inspector *inspector, bool ok) {
    inspector->snapshot->catalog = pyu_interner_catalog(&inspector->snapshot->interner);
    return ok;
}

static const pyu_thread_state *main_state(const void *list, size_t index) {
    const pyu_listed_thread *listed = &((const pyu_thread_list *)list)->threads.items[index];
    return listed->interpreter ? NULL : &listed->state;
}

static bool add_thread(pyu_inspector *inspector, const pyu_thread_objects *thread_objects,
                       const pyu_listed_thread *listed, pyu_error *error) {
    const pyu_layout *layout = inspector->objects.layout;
    const pyu_thread_list *list = &inspector->list;
    const pyu_thread_state *state = &listed->state;
    const pyu_interpreter *interpreter = &list->interpreters.items[listed->interpreter];
    const pyu_thread_state *runner =
        listed->interpreter ? pyu_find_runner(state, list, list->threads.count, main_state) : state;
    bool has_base = pyu_has(layout->thread_base_frame);
    pyu_thread thread = {
        .tid = runner->tid,
        .pthread = runner->pthread,
        .interpreter = interpreter->id,
        .name = PYU_NONE,
        .is_main = runner->pthread == list->main_pthread,
        .gil = interpreter->gil_address ? pyu_gil_of(&interpreter->gil, state) : PYU_GIL_UNKNOWN,
        .gil_condition = pyu_gil_condition(layout, interpreter, state),
        .checked_by = has_base ? PYU_CHECK_BASE_FRAME : PYU_CHECK_CHAIN_END,
    };
    return pyu_thread_identify(&inspector->objects, thread_objects, runner->pthread,
                               &inspector->snapshot->interner, &thread.name, &thread.tid, error) &&
           (PYU_PUSH(inspector->snapshot->threads, thread) || PYU_FAIL_MEMORY(error));
}

static bool list_threads(pyu_inspector *inspector, uint64_t runtime, pyu_error *error) {
    pyu_snapshot *snapshot = inspector->snapshot;
    pyu_thread_list *list = &inspector->list;
    pyu_thread_objects thread_objects = {0};
    bool ok = pyu_thread_list_read(&inspector->objects, runtime, list, error) &&
              pyu_thread_objects_read(&inspector->objects, list, &thread_objects, error);
    for (size_t i = 0; ok && i < list->threads.count; i++)
        ok = add_thread(inspector, &thread_objects, &list->threads.items[i], error);
    pyu_thread_objects_free(&thread_objects);
    for (size_t i = 0; i < list->interpreters.count; i++) {
        const pyu_interpreter *interpreter = &list->interpreters.items[i];
        snapshot->collection_count += interpreter->gc.collecting && !(i && interpreter->shares_gc);
    }
    snapshot->problem = list->problem;
    return ok;
}

bool pyu_inspector_open(const pyu_runtime *runtime, pyu_inspector **inspector, pyu_error *error) {
    *inspector = NULL;
    pyu_inspector *opened = calloc(1, sizeof *opened);
    pyu_snapshot *snapshot = opened ? calloc(1, sizeof *snapshot) : NULL;
    if (!snapshot) {
        free(opened);
        return PYU_FAIL_MEMORY(error);
    }
    opened->snapshot = snapshot;
    opened->objects = pyu_object_reader_open(&runtime->target, &runtime->layout);
    opened->codes =
        pyu_code_cache_open(&opened->objects, &snapshot->interner, PYU_CODES_FOR_ONE_STOP);
    opened->walker =
        pyu_walker_open(&opened->objects, &opened->snapshot->interner, &opened->codes, true);
    if (!list_threads(opened, runtime->info.address, error)) {
        pyu_inspector_destroy(opened);
        return false;
    }
    *inspector = opened;
    return publish(opened, true);
}

void pyu_inspector_destroy(pyu_inspector *inspector) {
    if (!inspector)
        return;
    free(inspector->stack.frames.items);
    free(inspector->contents.items);
    free(inspector->candidates.items);
    pyu_printer_destroy(inspector->printer);
    pyu_thread_list_free(&inspector->list);
    pyu_walker_free(&inspector->walker);
    pyu_code_cache_free(&inspector->codes);
    pyu_object_reader_free(&inspector->objects);
    pyu_snapshot_destroy(inspector->snapshot);
    free(inspector);
}

const pyu_snapshot *pyu_inspector_snapshot(const pyu_inspector *inspector) {
    return inspector->snapshot;
}

static bool walk(pyu_inspector *inspector, const pyu_thread_state *state, pyu_thread *thread,
                 pyu_error *error) {
    pyu_stack *stack = &inspector->stack;
    pyu_error problem;
    bool is_complete = pyu_walk_chain(&inspector->walker, state, stack, &problem);
    if (!is_complete && pyu_error_is_fatal(&problem)) {
        *error = problem;
        return false;
    }
    bool is_greenlet = false;
    if (!pyu_is_in_greenlet(&inspector->objects, state, stack, &is_greenlet, error))
        return false;
    is_complete |= stack->may_be_mid_call && (thread->gil == PYU_GIL_HOLDS || state->is_attached);
    if (is_greenlet) {
        thread->checked_by = PYU_CHECK_GREENLET;
    } else if (!is_complete) {
        if (!pyu_salvage_frames(&inspector->walker, state, stack, &problem, error))
            return false;
        thread->fault = stack->fault;
        thread->problem = strdup(problem.message);
        if (!thread->problem)
            return PYU_FAIL_MEMORY(error);
    }
    return true;
}

/* A collection gets a frame only where the target records its place. */
static bool keep_frames(pyu_inspector *inspector, size_t gc_depth, pyu_thread *thread,
                        pyu_error *error) {
    const pyu_stack *stack = &inspector->stack;
    uint32_t *frames = malloc((stack->frames.count + 1) * sizeof *frames);
    uint64_t *anchors = malloc((stack->frames.count + 1) * sizeof *anchors);
    uint64_t *addresses = malloc((stack->frames.count + 1) * sizeof *addresses);
    thread->frames = frames;
    thread->anchors = anchors;
    thread->addresses = addresses;
    if (!frames || !anchors || !addresses)
        return PYU_FAIL_MEMORY(error);
    size_t count = 0;
    for (size_t depth = stack->frames.count; depth > 0; depth--) {
        const pyu_frame *frame = &stack->frames.items[depth - 1];
        if (depth == gc_depth && pyu_has(inspector->objects.layout->gc_frame)) {
            if (!pyu_intern_collection(&inspector->snapshot->interner, &frames[count], error))
                return false;
            addresses[count] = 0;
            anchors[count++] = frame->anchor;
        }
        frames[count] = frame->location;
        addresses[count] = frame->address;
        anchors[count++] = frame->anchor;
    }
    thread->frame_count = count;
    return true;
}

bool pyu_inspector_read_stack(pyu_inspector *inspector, size_t thread, pyu_error *error) {
    if (thread >= inspector->snapshot->threads.count)
        return PYU_FAIL(error, PYU_BAD_ARGUMENT, 0, "there is no thread with the index %zu",
                        thread);
    pyu_thread *shown = &inspector->snapshot->threads.items[thread];
    if (shown->has_stack)
        return true;
    const pyu_listed_thread *listed = &inspector->list.threads.items[thread];
    pyu_interpreter *interpreter = &inspector->list.interpreters.items[listed->interpreter];
    pyu_collection collection = {0};
    shown->has_stack = walk(inspector, &listed->state, shown, error) &&
                       pyu_find_collection(&inspector->walker, interpreter, &listed->state,
                                           &inspector->stack, &collection, error) &&
                       keep_frames(inspector, collection.depth, shown, error) &&
                       pyu_describe_exception(&inspector->walker, &listed->state, shown, error);
    shown->is_collecting = collection.is_running;
    return publish(inspector, shown->has_stack);
}

/* The caller frees it. One serves a single call, so that its limits start anew with each. */
static pyu_locals open_locals(pyu_inspector *inspector) {
    return pyu_locals_open(&inspector->objects, &inspector->snapshot->interner,
                           pyu_main_interpreter(inspector));
}

static bool read_variables(pyu_inspector *inspector, pyu_locals *locals, size_t index, size_t first,
                           size_t count, pyu_error *error) {
    if (!pyu_inspector_read_stack(inspector, index, error))
        return false;
    pyu_thread *thread = &inspector->snapshot->threads.items[index];
    uint32_t number = 0;
    for (size_t i = 0; i < thread->frame_count && (number < first || number - first < count); i++) {
        if (!thread->addresses[i])
            continue;
        if (number >= first && !pyu_locals_add_frame(locals, thread->addresses[i], number, error))
            return false;
        number++;
    }
    pyu_variables variables = pyu_locals_take(locals);
    free((void *)thread->variables);
    thread->variables = variables.items;
    thread->variable_count = variables.count;
    return true;
}

bool pyu_inspector_read_variables(pyu_inspector *inspector, const uint32_t *threads,
                                  size_t thread_count, size_t first_frame, size_t frame_count,
                                  pyu_error *error) {
    pyu_locals locals = open_locals(inspector);
    bool ok = true;
    for (size_t i = 0; ok && i < thread_count; i++)
        ok = read_variables(inspector, &locals, threads[i], first_frame, frame_count, error);
    pyu_locals_free(&locals);
    return publish(inspector, ok);
}

bool pyu_inspector_read_value(pyu_inspector *inspector, uint64_t object, uint32_t *text,
                              pyu_error *error) {
    pyu_printer *printer = NULL;
    pyu_bytes bytes = {0};
    bool ok =
        pyu_printer_create(&inspector->objects, pyu_main_interpreter(inspector), &printer, error) &&
        pyu_print_value(printer, object, &bytes, error) &&
        pyu_intern_string(&inspector->snapshot->interner, bytes.items, bytes.count, text, error);
    pyu_printer_destroy(printer);
    free(bytes.items);
    return publish(inspector, ok);
}

static bool read_all(pyu_inspector *inspector, const pyu_snapshot_options *options,
                     pyu_error *error) {
    pyu_locals locals = open_locals(inspector);
    const uint32_t *chosen = options->variable_threads;
    size_t next = 0; /* among the chosen */
    bool ok = true;
    for (size_t i = 0; ok && i < inspector->snapshot->threads.count; i++) {
        while (next < options->variable_thread_count && chosen[next] < i)
            next++;
        bool is_chosen = !chosen || (next < options->variable_thread_count && chosen[next] == i);
        ok = read_variables(inspector, &locals, i, 0, is_chosen ? options->variable_frames : 0,
                            error);
    }
    pyu_locals_free(&locals);
    return publish(inspector, ok);
}

bool pyu_snapshot_take(const pyu_runtime *runtime, const pyu_snapshot_options *options,
                       pyu_snapshot **snapshot, pyu_error *error) {
    *snapshot = NULL;
    pyu_snapshot_options copy;
    pyu_inspector *inspector = NULL;
    bool ok = PYU_COPY_SIZED(pyu_snapshot_options, variable_thread_count, &copy, options, error) &&
              pyu_inspector_open(runtime, &inspector, error) && read_all(inspector, &copy, error);
    if (ok) {
        *snapshot = inspector->snapshot;
        inspector->snapshot = NULL;
    }
    pyu_inspector_destroy(inspector);
    return ok;
}
