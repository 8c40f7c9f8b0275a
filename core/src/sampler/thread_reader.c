#include "sampler/thread_reader.h"

#include "unwind/garbage_collection.h"
#include "unwind/greenlet.h"

/* Frames that never ran together pass one more read with odds of about 1 in 7 at best. */
enum { CONFIRMATIONS = 8, GREENLET_LOOK_TICKS = 1024 };
/* Watching a new call ends after this many reads in all, or in a row that do not show its line. */
enum { MOST_WATCHES = 512, MOST_IDLE_WATCHES = 16 };

bool pyu_copy_due(pyu_collector *collector, bool checks_code, pyu_error *error) {
    pyu_thread_table *table = &collector->table;
    pyu_runtime_changes changes;
    if (!PYU_PUSH(collector->due, &collector->detector.plan))
        return PYU_FAIL_MEMORY(error);
    if (!pyu_read_plans_refresh(&collector->objects.reader, collector->due.items,
                                collector->due.count, &collector->ranges, error) ||
        !pyu_change_detector_check(&collector->detector, &collector->objects, table->runtime,
                                   &table->list, &changes, error))
        return false;
    collector->due.count = 0;
    collector->lists_changed |= changes.lists_changed;
    collector->gil_moved |= changes.gil_moved;
    collector->code_unchecked |= changes.code_may_be_freed;
    if (!checks_code)
        return true;
    bool may_be_freed = collector->code_unchecked;
    collector->code_unchecked = false;
    return pyu_code_cache_new_read(&collector->codes, may_be_freed, changes.tlbc_generation, error);
}

/* False if the thread has gone, or the error is fatal. */
static bool read_state(pyu_collector *collector, pyu_sampled_thread *thread, pyu_error *error) {
    const pyu_layout *layout = collector->objects.layout;
    pyu_thread_state *known = &thread->state;
    size_t size = (size_t)layout->thread_extent;
    pyu_region span = {.start = known->address, .end = known->address + size};
    const uint8_t *copy =
        pyu_read_plan_get(&thread->plan, &collector->objects.reader, known->address, size, span,
                          &size, "the thread state", error);
    if (!copy)
        return false;
    pyu_thread_state state = pyu_parse_thread_state(layout, known->address, copy);
    if (state.serial != known->serial || state.interpreter != known->interpreter)
        return pyu_fail_corrupt(error, "the thread state", known->address, "was freed");
    collector->lists_changed |= state.next != known->next;
    *known = state;
    /* A thread stalls at its next write to a cache line that was just read from it. Reading its
     * state first would so catch the chunk in a call or a return far too often. */
    thread->plan.lead = collector->filter.mode == PYU_MODE_EXCEPTION ? 0 : state.chunk;
    return true;
}

static bool accept_own_end(pyu_collector *collector, const pyu_sampled_thread *thread,
                           pyu_stack *stack, pyu_error *error) {
    if (!collector->has_greenlets && collector->ticks >= collector->next_greenlet_look) {
        collector->next_greenlet_look =
            collector->ticks + pyu_min(collector->ticks, GREENLET_LOOK_TICKS);
        if (!pyu_has_greenlets(&collector->objects, thread->state.interpreter,
                               &collector->has_greenlets, error))
            return false;
    }
    stack->fault = collector->has_greenlets ? PYU_FAULT_NONE : PYU_FAULT_NO_BASE_FRAME;
    return true;
}

/* Leaves the verdict in the stack's fault. Only a fatal error fails. */
static bool walk(pyu_collector *collector, pyu_sampled_thread *thread, pyu_stack *stack,
                 pyu_doubts *doubts, pyu_error *error) {
    *doubts = (pyu_doubts){0};
    if (!read_state(collector, thread, error)) {
        stack->fault = PYU_FAULT_UNREADABLE;
        thread->is_gone = collector->lists_changed = true;
        return !pyu_error_is_fatal(error);
    }
    collector->walker.plan = &thread->plan;
    bool whole =
        collector->stopped && pyu_walk_chain(&collector->walker, &thread->state, stack, error);
    /* In the middle of a return, the thread state can name a frame that is gone. */
    bool lost_top =
        collector->stopped && !whole && stack->frames.count == 0 && !pyu_error_is_fatal(error);
    if (!collector->stopped || lost_top)
        whole = pyu_walk_running(&collector->unwinder, &thread->state, stack, doubts, error);
    if (!whole && pyu_error_is_fatal(error))
        return false;
    bool is_sound = whole || stack->fault == PYU_FAULT_NO_BASE_FRAME;
    return !(is_sound && stack->has_own_end) || accept_own_end(collector, thread, stack, error);
}

bool pyu_apply_mode(pyu_collector *collector, pyu_sampled_thread *thread, bool *skips,
                    pyu_error *error) {
    bool takes = true;
    collector->walker.plan = &thread->plan;
    bool ok = thread->is_gone || pyu_filter_takes_moment(&collector->filter, &collector->table,
                                                         &collector->walker, thread, &takes, error);
    *skips = !takes;
    if (!ok) {
        thread->stack.fault = pyu_fault_of(error);
        thread->is_settled = false;
    }
    return ok || !pyu_error_is_fatal(error);
}

static bool find_collection(pyu_collector *collector, pyu_sampled_thread *thread,
                            pyu_error *error) {
    pyu_interpreter *interpreter = &collector->table.list.interpreters.items[thread->interpreter];
    pyu_collection collection = {0};
    bool ok = thread->stack.fault != PYU_FAULT_NONE ||
              pyu_find_collection(&collector->codes, interpreter, &thread->state, &thread->stack,
                                  &collection, error);
    thread->gc_depth = collection.depth;
    return ok;
}

static bool read_again(pyu_collector *collector, pyu_sampled_thread *thread, bool checks_code,
                       pyu_doubts *doubts, pyu_error *error) {
    if (!PYU_PUSH(collector->due, &thread->plan))
        return PYU_FAIL_MEMORY(error);
    return pyu_copy_due(collector, checks_code, error) &&
           walk(collector, thread, &collector->again, doubts, error);
}

/* Reads on until each new call from frame `from` on is familiar, or has proved to be rare. */
static bool watch_new_calls(pyu_collector *collector, pyu_sampled_thread *thread, size_t from,
                            pyu_error *error) {
    bool has_rare = false;
    uint64_t needed =
        pyu_call_history_weigh_new(&collector->calls, &thread->stack, from, &has_rare);
    for (int reads = 0, idle = 0;
         needed && !has_rare && reads < MOST_WATCHES && idle < MOST_IDLE_WATCHES; reads++) {
        pyu_doubts doubts;
        if (!read_again(collector, thread, true, &doubts, error) ||
            (collector->again.fault == PYU_FAULT_NONE &&
             !pyu_call_history_observe(&collector->calls, &collector->again, from, &doubts, error)))
            return false;
        uint64_t before = needed;
        needed = pyu_call_history_weigh_new(&collector->calls, &thread->stack, from, &has_rare);
        idle = needed < before ? 0 : idle + 1;
    }
    if (has_rare)
        thread->stack.fault = PYU_FAULT_UNCONFIRMED;
    return true;
}

/* Later reads are only evidence. Taking one as the sample would favour what is easy to read. */
static bool confirm(pyu_collector *collector, pyu_sampled_thread *thread, size_t frames,
                    uint32_t reads, pyu_error *error) {
    for (; reads > 0 && thread->stack.fault == PYU_FAULT_NONE; reads--) {
        pyu_doubts doubts;
        bool has_left = false;
        /* Most confirmations fail early, so only the last pays for checking the code objects. */
        if (!read_again(collector, thread, reads == 1, &doubts, error) ||
            (collector->filter.mode == PYU_MODE_EXCEPTION && !thread->is_skipped &&
             !pyu_apply_mode(collector, thread, &has_left, error)))
            return false;
        if (!has_left && collector->again.fault == PYU_FAULT_NONE &&
            pyu_frames_in_common(&thread->stack, &collector->again) >= frames)
            thread->streak++;
        else
            thread->stack.fault = PYU_FAULT_UNCONFIRMED;
    }
    return true;
}

/* Turns the thread's fault into PYU_FAULT_UNCONFIRMED if later reads do not settle the doubts.
 * `same` frames were there in the read before. */
static bool settle_doubts(pyu_collector *collector, pyu_sampled_thread *thread, size_t same,
                          pyu_doubts doubts, pyu_error *error) {
    const pyu_stack *stack = &thread->stack;
    if (!pyu_call_history_observe(&collector->calls, stack, same, &doubts, error))
        return false;
    /* The code at a reused address may be newer than the copy of the frame that names it. */
    size_t suspect = collector->codes.replaced ? stack->frames.count : doubts.unproven;
    uint32_t reads = doubts.assembled ? CONFIRMATIONS - thread->streak : 0;
    /* The exception was seen before the stack was copied, so it must be seen after that too. */
    bool needs_a_read =
        suspect > 0 || (collector->filter.mode == PYU_MODE_EXCEPTION && !thread->is_skipped);
    if (!confirm(collector, thread, pyu_max(doubts.assembled, suspect),
                 (uint32_t)pyu_max(reads, needs_a_read), error))
        return false;
    return stack->fault != PYU_FAULT_NONE ||
           (pyu_call_history_prove(&collector->calls, stack, pyu_min(same, suspect - 1), suspect,
                                   error) &&
            watch_new_calls(collector, thread, pyu_max(same, doubts.assembled), error));
}

bool pyu_read_tracked(pyu_collector *collector, pyu_sampled_thread *thread, bool is_quiet,
                      pyu_error *error) {
    pyu_doubts doubts;
    collector->codes.replaced = false;
    if (!walk(collector, thread, &collector->fresh, &doubts, error))
        return false;
    pyu_stack last = thread->stack;
    thread->stack = collector->fresh;
    collector->fresh = last;
    thread->is_done = true;
    thread->is_recorded = false;
    const pyu_stack *stack = &thread->stack;
    size_t same = last.fault == PYU_FAULT_NONE ? pyu_frames_in_common(&last, stack) : 0;
    bool continues = doubts.assembled <= pyu_min(same, thread->agreed);
    thread->streak = continues ? (uint32_t)pyu_min(thread->streak + 1, CONFIRMATIONS) : 0;
    thread->agreed = doubts.assembled;
    bool stands_still =
        same == stack->frames.count && same == last.frames.count &&
        (!same || last.frames.items[same - 1].location == stack->frames.items[same - 1].location);
    thread->is_on_edge = doubts.is_on_edge && !stands_still;
    if (!find_collection(collector, thread, error))
        return false;
    bool is_exact = collector->stopped || (is_quiet && !thread->plan.missed);
    if (!pyu_apply_mode(collector, thread, &thread->is_skipped, error))
        return false;
    if (stack->fault != PYU_FAULT_NONE || (thread->is_skipped && !is_quiet))
        return true;
    if (!(is_exact
              ? pyu_call_history_prove(&collector->calls, stack, same, stack->frames.count, error)
              : settle_doubts(collector, thread, same, doubts, error)))
        return false;
    thread->is_settled = is_quiet && stack->fault == PYU_FAULT_NONE;
    return true;
}
