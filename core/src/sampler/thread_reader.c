#include "sampler/thread_reader.h"

#include "base/clock.h"
#include "unwind/garbage_collection.h"
#include "unwind/greenlet.h"

enum { GREENLET_LOOK_WALKS = 1024 };

static bool is_past_deadline(void *reader) {
    return pyu_now() > ((const pyu_thread_reader *)reader)->deadline;
}

void pyu_thread_reader_init(pyu_thread_reader *reader, pyu_walker walker, pyu_thread_table *table,
                            const pyu_filter *filter) {
    *reader = (pyu_thread_reader){
        .objects = walker.objects,
        .codes = walker.codes,
        .table = table,
        .filter = filter,
        .walker = walker,
        .debugger = walker.objects->reader.target,
        .detached = {.memory = walker.objects->reader.target->memory,
                     .context = reader,
                     .cancelled = is_past_deadline},
        .changes.lists_changed = true,
    };
    reader->unwinder = pyu_running_unwinder_open(&reader->walker);
}

void pyu_thread_reader_free(pyu_thread_reader *reader) {
    pyu_read_plan_free(&reader->detector.plan);
    pyu_running_unwinder_free(&reader->unwinder);
    pyu_walker_free(&reader->walker);
    free((void *)reader->batch.items);
    free(reader->ranges.items);
    free(reader->spare.frames.items);
}

void pyu_thread_reader_set_access(pyu_thread_reader *reader, pyu_access access) {
    reader->access = access;
    reader->codes->defers_checks = access == PYU_ACCESS_HELD;
    reader->objects->reader.may_cancel = access != PYU_ACCESS_RUNNING;
    reader->objects->reader.target =
        access == PYU_ACCESS_STOPPED ? reader->debugger : &reader->detached;
    pyu_memory_reader_restart(&reader->objects->reader, access >= PYU_ACCESS_ALL_HELD);
}

bool pyu_thread_reader_relist(pyu_thread_reader *reader, pyu_error *error) {
    pyu_thread_table *table = reader->table;
    if (!reader->changes.lists_changed)
        return true;
    if (!pyu_thread_table_refresh(table, error))
        return false;
    for (size_t i = 0; i < table->threads.count; i++) {
        pyu_sampled_thread *thread = table->threads.items[i];
        /* Who runs a subinterpreter's state is known only once that has been read. */
        if (!thread->interpreter && !pyu_filter_takes_thread(reader->filter, &thread->state))
            thread->read_state = PYU_THREAD_IGNORED;
    }
    reader->changes.lists_changed = false;
    return true;
}

bool pyu_thread_reader_queue(pyu_thread_reader *reader, pyu_sampled_thread *thread,
                             pyu_error *error) {
    thread->plan.is_lean = reader->access != PYU_ACCESS_RUNNING;
    return PYU_PUSH(reader->batch, &thread->plan) || PYU_FAIL_MEMORY(error);
}

bool pyu_thread_reader_copy(pyu_thread_reader *reader, bool checks_code, pyu_error *error) {
    pyu_thread_table *table = reader->table;
    pyu_runtime_changes *changes = &reader->changes;
    bool ok = (PYU_PUSH(reader->batch, &reader->detector.plan) || PYU_FAIL_MEMORY(error)) &&
              pyu_read_plans_refresh(&reader->objects->reader, reader->batch.items,
                                     reader->batch.count, &reader->ranges, error) &&
              pyu_change_detector_check(&reader->detector, reader->objects, table->runtime,
                                        &table->list, changes, error);
    reader->batch.count = 0;
    if (!ok || !checks_code)
        return ok;
    bool may_be_freed = changes->code_may_be_freed;
    changes->code_may_be_freed = false;
    return pyu_code_cache_new_read(reader->codes, may_be_freed, changes->tlbc_generation, error);
}

bool pyu_thread_reader_take_gil_move(pyu_thread_reader *reader) {
    bool moved = reader->changes.gil_moved;
    reader->changes.gil_moved = false;
    if (moved)
        pyu_thread_table_apply(reader->table, PYU_GIL_MOVES);
    return moved;
}

/* False if the thread has gone, or the error is fatal. */
static bool read_state(pyu_thread_reader *reader, pyu_sampled_thread *thread, pyu_error *error) {
    const pyu_layout *layout = reader->objects->layout;
    pyu_thread_state *known = &thread->state;
    size_t size = (size_t)layout->thread_extent;
    pyu_region span = {.start = known->address, .end = known->address + size};
    const uint8_t *copy = pyu_read_plan_get(&thread->plan, &reader->objects->reader, known->address,
                                            size, span, &size, "the thread state", error);
    if (!copy)
        return false;
    pyu_thread_state state = pyu_parse_thread_state(layout, known->address, copy);
    if (state.serial != known->serial || state.interpreter != known->interpreter)
        return pyu_fail_corrupt(error, "the thread state", known->address, "was freed");
    reader->changes.lists_changed |= state.next != known->next;
    *known = state;
    /* A thread stalls at its next write to a cache line that was just read from it. Reading its
     * state first would so catch the chunk in a call or a return far too often. */
    thread->plan.lead = reader->filter->mode == PYU_MODE_EXCEPTION ? 0 : state.chunk;
    return true;
}

static bool accept_own_end(pyu_thread_reader *reader, const pyu_sampled_thread *thread,
                           pyu_stack *stack, pyu_error *error) {
    if (!reader->has_greenlets && reader->walks >= reader->next_greenlet_look) {
        reader->next_greenlet_look = reader->walks + pyu_min(reader->walks, GREENLET_LOOK_WALKS);
        if (!pyu_has_greenlets(reader->objects, thread->state.interpreter, &reader->has_greenlets,
                               error))
            return false;
    }
    stack->fault = reader->has_greenlets ? PYU_FAULT_NONE : PYU_FAULT_NO_BASE_FRAME;
    return true;
}

static bool walk(pyu_thread_reader *reader, pyu_sampled_thread *thread, pyu_stack *stack,
                 pyu_doubts *doubts, pyu_error *error) {
    *doubts = (pyu_doubts){0};
    if (!read_state(reader, thread, error)) {
        stack->fault = PYU_FAULT_UNREADABLE;
        thread->read_state = PYU_THREAD_MISSING;
        reader->changes.lists_changed = true;
        return !pyu_error_is_fatal(error);
    }
    reader->walker.plan = &thread->plan;
    reader->walks++;
    bool is_still = reader->access != PYU_ACCESS_RUNNING;
    bool whole = is_still && pyu_walk_chain(&reader->walker, &thread->state, stack, error);
    /* In the middle of a return, the thread state can name a frame that is gone. */
    bool lost_top = is_still && !whole && stack->frames.count == 0 && !pyu_error_is_fatal(error);
    if (!is_still || lost_top)
        whole = pyu_walk_running(&reader->unwinder, &thread->state, stack, doubts, error);
    if (!whole && pyu_error_is_fatal(error))
        return false;
    if (is_still && stack->may_be_mid_call &&
        (thread->state.is_attached || pyu_is_last_holder(reader->table, thread))) {
        stack->fault = PYU_FAULT_NONE;
        return true;
    }
    bool is_sound = whole || stack->fault == PYU_FAULT_NO_BASE_FRAME;
    return !(is_sound && stack->has_own_end) || accept_own_end(reader, thread, stack, error);
}

bool pyu_thread_reader_read_again(pyu_thread_reader *reader, pyu_sampled_thread *thread,
                                  bool checks_code, pyu_stack *stack, pyu_doubts *doubts,
                                  pyu_error *error) {
    return pyu_thread_reader_queue(reader, thread, error) &&
           pyu_thread_reader_copy(reader, checks_code, error) &&
           walk(reader, thread, stack, doubts, error);
}

bool pyu_thread_reader_apply_mode(pyu_thread_reader *reader, pyu_sampled_thread *thread,
                                  bool *skips, pyu_error *error) {
    bool takes = true;
    reader->walker.plan = &thread->plan;
    bool ok = thread->read_state == PYU_THREAD_MISSING ||
              pyu_filter_takes_moment(reader->filter, reader->table, &reader->walker, thread,
                                      reader->access == PYU_ACCESS_STOPPED, &takes, error);
    *skips = !takes;
    if (!ok) {
        thread->stack.fault = pyu_fault_of(error);
        thread->read_state = PYU_THREAD_READ;
    }
    return ok || !pyu_error_is_fatal(error);
}

static bool find_collection(pyu_thread_reader *reader, pyu_sampled_thread *thread,
                            pyu_error *error) {
    pyu_interpreter *interpreter = &reader->table->list.interpreters.items[thread->interpreter];
    pyu_collection collection = {0};
    bool ok = thread->stack.fault != PYU_FAULT_NONE ||
              pyu_find_collection(&reader->walker, interpreter, &thread->state, &thread->stack,
                                  &collection, error);
    thread->gc_depth = collection.depth;
    return ok;
}

bool pyu_thread_reader_read(pyu_thread_reader *reader, pyu_sampled_thread *thread,
                            pyu_read_result *result, pyu_error *error) {
    thread->read_state = PYU_THREAD_READ;
    reader->codes->replaced = false;
    if (!walk(reader, thread, &reader->spare, &result->doubts, error))
        return false;
    const pyu_stack last = thread->stack, fresh = reader->spare;
    thread->stack = fresh;
    reader->spare = last;
    thread->record.node = PYU_NONE;

    size_t same = pyu_frames_in_common(&last, &fresh);
    bool looks_same =
        same == fresh.frames.count && same == last.frames.count &&
        (!same || last.frames.items[same - 1].location == fresh.frames.items[same - 1].location);
    result->same_frames = last.fault == PYU_FAULT_NONE ? same : 0;
    result->is_unchanged = last.fault == PYU_FAULT_NONE && looks_same;
    thread->is_on_edge = result->doubts.is_on_edge && !result->is_unchanged;
    bool has_moved = last.frames.count > 0 && !looks_same;
    thread->has_exited &= !has_moved || fresh.fault != PYU_FAULT_NONE;
    if (has_moved || pyu_is_last_holder(reader->table, thread))
        thread->unchanged_reads = 0;
    else if (thread->unchanged_reads < UINT32_MAX)
        thread->unchanged_reads++;
    /* The holder unlinks itself as it exits, which changes no word that the detector reads. */
    reader->changes.lists_changed |=
        fresh.frames.count == 0 && pyu_is_last_holder(reader->table, thread);
    return find_collection(reader, thread, error) &&
           pyu_thread_reader_apply_mode(reader, thread, &thread->is_skipped, error);
}
