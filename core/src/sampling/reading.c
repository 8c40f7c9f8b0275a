#include "sampling/reading.h"

#include "stacks/collection.h"
#include "stacks/greenlet.h"

/* Frames that never ran together pass one more read with odds of about 1 in 7 at best. */
enum { CONFIRMATIONS = 8, GREENLET_LOOK_TICKS = 1024 };
/* Watching a new call ends after this many reads in all, or in a row that do not show its line. */
enum { MOST_WATCHES = 512, MOST_IDLE_WATCHES = 16 };

bool pyu_copy_due(pyu_ticker *ticker, bool checks_code, pyu_error *error) {
    pyu_roster *roster = &ticker->roster;
    pyu_news news;
    if (!PYU_PUSH(ticker->due, &ticker->watch.capture))
        return PYU_FAIL_MEMORY(error);
    if (!pyu_captures_refresh(&ticker->heap.reader, ticker->due.items, ticker->due.count,
                              &ticker->ranges, error) ||
        !pyu_watch_check(&ticker->watch, &ticker->heap, roster->runtime, &roster->list, &news,
                         error))
        return false;
    ticker->due.count = 0;
    ticker->lists_changed |= news.lists_changed;
    ticker->gil_moved |= news.gil_moved;
    ticker->code_unchecked |= news.code_may_be_freed;
    if (!checks_code)
        return true;
    bool may_be_freed = ticker->code_unchecked;
    ticker->code_unchecked = false;
    return pyu_sites_new_read(&ticker->sites, may_be_freed, news.tlbc_generation, error);
}

/* False if the thread has gone, or the error is fatal. */
static bool read_state(pyu_ticker *ticker, pyu_tracked *thread, pyu_error *error) {
    const pyu_layout *layout = ticker->heap.layout;
    pyu_thread_state *known = &thread->state;
    size_t size = (size_t)layout->thread_extent;
    pyu_region span = {.start = known->address, .end = known->address + size};
    const uint8_t *copy = pyu_capture_get(&thread->capture, &ticker->heap.reader, known->address,
                                          size, span, &size, "the thread state", error);
    if (!copy)
        return false;
    pyu_thread_state state = pyu_parse_thread_state(layout, known->address, copy);
    if (state.serial != known->serial || state.interpreter != known->interpreter)
        return pyu_fail_corrupt(error, "the thread state", known->address, "was freed");
    ticker->lists_changed |= state.next != known->next;
    *known = state;
    /* A thread stalls at its next write to a cache line that was just read from it. Reading its
     * state first would so catch the chunk in a call or a return far too often. */
    thread->capture.lead = ticker->filter.mode == PYU_MODE_EXCEPTION ? 0 : state.chunk;
    return true;
}

static bool accept_own_end(pyu_ticker *ticker, const pyu_tracked *thread, pyu_stack *stack,
                           pyu_error *error) {
    if (!ticker->has_greenlets && ticker->ticks >= ticker->next_greenlet_look) {
        ticker->next_greenlet_look = ticker->ticks + pyu_min(ticker->ticks, GREENLET_LOOK_TICKS);
        if (!pyu_has_greenlets(&ticker->heap, thread->state.interpreter, &ticker->has_greenlets,
                               error))
            return false;
    }
    stack->fault = ticker->has_greenlets ? PYU_FAULT_NONE : PYU_FAULT_NO_BASE_FRAME;
    return true;
}

/* Leaves the verdict in the stack's fault. Only a fatal error fails. */
static bool walk(pyu_ticker *ticker, pyu_tracked *thread, pyu_stack *stack, pyu_doubts *doubts,
                 pyu_error *error) {
    *doubts = (pyu_doubts){0};
    if (!read_state(ticker, thread, error)) {
        stack->fault = PYU_FAULT_UNREADABLE;
        thread->is_gone = ticker->lists_changed = true;
        return !pyu_error_is_fatal(error);
    }
    ticker->walker.capture = &thread->capture;
    bool whole = ticker->stopped && pyu_walk_chain(&ticker->walker, &thread->state, stack, error);
    /* In the middle of a return, the thread state can name a frame that is gone. */
    bool lost_top =
        ticker->stopped && !whole && stack->frames.count == 0 && !pyu_error_is_fatal(error);
    if (!ticker->stopped || lost_top)
        whole = pyu_walk_running(&ticker->deriver, &thread->state, stack, doubts, error);
    if (!whole && pyu_error_is_fatal(error))
        return false;
    bool is_sound = whole || stack->fault == PYU_FAULT_NO_BASE_FRAME;
    return !(is_sound && stack->has_own_end) || accept_own_end(ticker, thread, stack, error);
}

bool pyu_apply_mode(pyu_ticker *ticker, pyu_tracked *thread, bool *skips, pyu_error *error) {
    bool takes = true;
    ticker->walker.capture = &thread->capture;
    bool ok = thread->is_gone || pyu_filter_takes_moment(&ticker->filter, &ticker->roster,
                                                         &ticker->walker, thread, &takes, error);
    *skips = !takes;
    if (!ok) {
        thread->stack.fault = pyu_fault_of(error);
        thread->is_settled = false;
    }
    return ok || !pyu_error_is_fatal(error);
}

static bool find_collection(pyu_ticker *ticker, pyu_tracked *thread, pyu_error *error) {
    pyu_interpreter *interpreter = &ticker->roster.list.interpreters.items[thread->interpreter];
    pyu_collection collection = {0};
    bool ok = thread->stack.fault != PYU_FAULT_NONE ||
              pyu_find_collection(&ticker->sites, interpreter, &thread->state, &thread->stack,
                                  &collection, error);
    thread->gc_depth = collection.depth;
    return ok;
}

static bool read_again(pyu_ticker *ticker, pyu_tracked *thread, bool checks_code,
                       pyu_doubts *doubts, pyu_error *error) {
    if (!PYU_PUSH(ticker->due, &thread->capture))
        return PYU_FAIL_MEMORY(error);
    return pyu_copy_due(ticker, checks_code, error) &&
           walk(ticker, thread, &ticker->again, doubts, error);
}

/* Reads on until each new call from frame `from` on is familiar, or has proved to be rare. */
static bool watch_new_calls(pyu_ticker *ticker, pyu_tracked *thread, size_t from,
                            pyu_error *error) {
    bool has_rare = false;
    uint64_t needed = pyu_calls_weigh_new(&ticker->calls, &thread->stack, from, &has_rare);
    for (int reads = 0, idle = 0;
         needed && !has_rare && reads < MOST_WATCHES && idle < MOST_IDLE_WATCHES; reads++) {
        pyu_doubts doubts;
        if (!read_again(ticker, thread, true, &doubts, error) ||
            (ticker->again.fault == PYU_FAULT_NONE &&
             !pyu_calls_observe(&ticker->calls, &ticker->again, from, &doubts, error)))
            return false;
        uint64_t before = needed;
        needed = pyu_calls_weigh_new(&ticker->calls, &thread->stack, from, &has_rare);
        idle = needed < before ? 0 : idle + 1;
    }
    if (has_rare)
        thread->stack.fault = PYU_FAULT_UNCONFIRMED;
    return true;
}

/* Later reads are only evidence. Taking one as the sample would favour what is easy to read. */
static bool confirm(pyu_ticker *ticker, pyu_tracked *thread, size_t frames, uint32_t reads,
                    pyu_error *error) {
    for (; reads > 0 && thread->stack.fault == PYU_FAULT_NONE; reads--) {
        pyu_doubts doubts;
        bool has_left = false;
        /* Most confirmations fail early, so only the last pays for checking the code objects. */
        if (!read_again(ticker, thread, reads == 1, &doubts, error) ||
            (ticker->filter.mode == PYU_MODE_EXCEPTION && !thread->is_skipped &&
             !pyu_apply_mode(ticker, thread, &has_left, error)))
            return false;
        if (!has_left && ticker->again.fault == PYU_FAULT_NONE &&
            pyu_frames_in_common(&thread->stack, &ticker->again) >= frames)
            thread->streak++;
        else
            thread->stack.fault = PYU_FAULT_UNCONFIRMED;
    }
    return true;
}

/* Turns the thread's fault into PYU_FAULT_UNCONFIRMED if later reads do not settle the doubts.
 * `same` frames were there in the read before. */
static bool settle_doubts(pyu_ticker *ticker, pyu_tracked *thread, size_t same, pyu_doubts doubts,
                          pyu_error *error) {
    const pyu_stack *stack = &thread->stack;
    if (!pyu_calls_observe(&ticker->calls, stack, same, &doubts, error))
        return false;
    /* The code at a reused address may be newer than the copy of the frame that names it. */
    size_t suspect = ticker->sites.replaced ? stack->frames.count : doubts.unproven;
    uint32_t reads = doubts.assembled ? CONFIRMATIONS - thread->streak : 0;
    /* The exception was seen before the stack was copied, so it must be seen after that too. */
    bool needs_a_read =
        suspect > 0 || (ticker->filter.mode == PYU_MODE_EXCEPTION && !thread->is_skipped);
    if (!confirm(ticker, thread, pyu_max(doubts.assembled, suspect),
                 (uint32_t)pyu_max(reads, needs_a_read), error))
        return false;
    return stack->fault != PYU_FAULT_NONE ||
           (pyu_calls_prove(&ticker->calls, stack, pyu_min(same, suspect - 1), suspect, error) &&
            watch_new_calls(ticker, thread, pyu_max(same, doubts.assembled), error));
}

bool pyu_read_tracked(pyu_ticker *ticker, pyu_tracked *thread, bool is_quiet, pyu_error *error) {
    pyu_doubts doubts;
    ticker->sites.replaced = false;
    if (!walk(ticker, thread, &ticker->fresh, &doubts, error))
        return false;
    pyu_stack last = thread->stack;
    thread->stack = ticker->fresh;
    ticker->fresh = last;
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
    if (!find_collection(ticker, thread, error))
        return false;
    bool is_exact = ticker->stopped || (is_quiet && !thread->capture.missed);
    if (!pyu_apply_mode(ticker, thread, &thread->is_skipped, error))
        return false;
    if (stack->fault != PYU_FAULT_NONE || (thread->is_skipped && !is_quiet))
        return true;
    if (!(is_exact ? pyu_calls_prove(&ticker->calls, stack, same, stack->frames.count, error)
                   : settle_doubts(ticker, thread, same, doubts, error)))
        return false;
    thread->is_settled = is_quiet && stack->fault == PYU_FAULT_NONE;
    return true;
}
