#include "sampling/ticker.h"

#include "discovery/runtime.h"
#include "sampling/calls.h"
#include "sampling/filter.h"
#include "sampling/roster.h"
#include "sampling/task_stacks.h"
#include "sampling/watch.h"
#include "stacks/collection.h"
#include "stacks/greenlet.h"
#include "stacks/running.h"

/* Frames that never ran together pass one more read with odds of about 1 in 7 at best. */
enum { CONFIRMATIONS = 8, MAX_PASSES = 3, GREENLET_LOOK_TICKS = 1024 };

struct pyu_ticker {
    pyu_heap heap;
    pyu_sites sites;
    pyu_walker walker;
    pyu_deriver deriver;
    pyu_roster roster;
    pyu_watch watch;
    pyu_calls calls;
    pyu_filter filter;
    pyu_task_stacks tasks;
    PYU_ARRAY(pyu_capture *) due;
    pyu_ranges ranges;
    pyu_stack fresh, again;

    bool stopped, lists_changed, gil_moved;
    bool has_greenlets;
    bool code_unchecked; /* some may have been freed since the cache last heard */
    uint64_t ticks, next_greenlet_look;
};

bool pyu_ticker_create(const pyu_runtime *runtime, const pyu_sampler_options *options,
                       pyu_ticker **ticker, pyu_error *error) {
    pyu_profile *profile = NULL;
    *ticker = NULL;
    if (!pyu_profile_create(&profile, error))
        return false;
    pyu_ticker *self = calloc(1, sizeof *self);
    if (!self) {
        pyu_profile_destroy(profile);
        return PYU_FAIL_MEMORY(error);
    }
    self->heap = pyu_heap_open(&runtime->target, &runtime->layout);
    self->sites = (pyu_sites){.heap = &self->heap,
                              .interner = &profile->interner,
                              .with_opcodes = runtime->layout.opcode_kinds != NULL};
    self->walker.sites = &self->sites;
    self->deriver.walker = &self->walker;
    self->roster =
        (pyu_roster){.heap = &self->heap, .profile = profile, .runtime = runtime->info.address};
    self->lists_changed = true;
    if (options && options->unwind) {
        self->roster.mixer = (pyu_mixer){.unwind = options->unwind, .context = options->context};
        self->walker.with_anchors = true;
    }
    self->tasks.graph.sites = &self->sites;
    self->tasks.choice = options ? options->tasks : PYU_TASKS_NONE;
    if ((self->tasks.choice && !pyu_tasks_are_readable(&runtime->layout, error)) ||
        (options && !pyu_filter_start(&self->filter, options, &self->roster, error))) {
        pyu_ticker_destroy(self);
        return false;
    }
    *ticker = self;
    return true;
}

void pyu_ticker_destroy(pyu_ticker *ticker) {
    if (!ticker)
        return;
    pyu_profile_destroy(ticker->roster.profile);
    pyu_roster_free(&ticker->roster);
    pyu_capture_free(&ticker->watch.capture);
    pyu_task_stacks_free(&ticker->tasks);
    pyu_calls_free(&ticker->calls);
    pyu_deriver_free(&ticker->deriver);
    pyu_walker_free(&ticker->walker);
    pyu_sites_free(&ticker->sites);
    pyu_heap_free(&ticker->heap);
    free((void *)ticker->due.items);
    free(ticker->ranges.items);
    free(ticker->filter.threads.items);
    free(ticker->fresh.frames.items);
    free(ticker->again.frames.items);
    free(ticker);
}

/* One vectored read of the due captures and then the watch, which so vouches for all before it. */
static bool copy_due(pyu_ticker *ticker, bool checks_code, pyu_error *error) {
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

/* A moment that cannot be judged is rejected, like a stack that cannot be read. */
static bool apply_mode(pyu_ticker *ticker, pyu_tracked *thread, bool *skips, pyu_error *error) {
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

static size_t collection_depth(const pyu_ticker *ticker, const pyu_tracked *thread) {
    const pyu_roster *roster = &ticker->roster;
    const pyu_interpreter *interpreter = &roster->list.interpreters.items[thread->interpreter];
    bool sole_attached = interpreter->gc.collecting && thread->state.is_attached;
    for (size_t i = 0; sole_attached && i < roster->threads.count; i++) {
        const pyu_tracked *other = roster->threads.items[i];
        sole_attached = other == thread || other->is_ignored || !other->state.is_attached;
    }
    return pyu_collection_depth(ticker->heap.layout, interpreter, &thread->state, &thread->stack,
                                sole_attached);
}

/* Later reads are only evidence. Taking one as the sample would favour what is easy to read. */
static bool confirm(pyu_ticker *ticker, pyu_tracked *thread, size_t frames, uint32_t reads,
                    pyu_error *error) {
    for (; reads > 0 && thread->stack.fault == PYU_FAULT_NONE; reads--) {
        pyu_doubts doubts;
        if (!PYU_PUSH(ticker->due, &thread->capture))
            return PYU_FAIL_MEMORY(error);
        bool has_left = false;
        /* Most confirmations fail early, so only the last pays for checking the code objects. */
        if (!copy_due(ticker, reads == 1, error) ||
            !walk(ticker, thread, &ticker->again, &doubts, error) ||
            (ticker->filter.mode == PYU_MODE_EXCEPTION && !thread->is_skipped &&
             !apply_mode(ticker, thread, &has_left, error)))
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
           pyu_calls_prove(&ticker->calls, stack, pyu_min(same, suspect - 1), suspect, error);
}

static bool read_thread(pyu_ticker *ticker, pyu_tracked *thread, bool is_quiet, pyu_error *error) {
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
    thread->gc_depth = collection_depth(ticker, thread);
    bool is_exact = ticker->stopped || (is_quiet && !thread->capture.missed);
    if (!apply_mode(ticker, thread, &thread->is_skipped, error))
        return false;
    if (stack->fault != PYU_FAULT_NONE || (thread->is_skipped && !is_quiet))
        return true;
    if (!(is_exact ? pyu_calls_prove(&ticker->calls, stack, same, stack->frames.count, error)
                   : settle_doubts(ticker, thread, same, doubts, error)))
        return false;
    thread->is_settled = is_quiet && stack->fault == PYU_FAULT_NONE;
    return true;
}

static bool is_due(const pyu_tracked *thread) {
    return !thread->is_done && !thread->is_settled && !thread->is_ignored;
}

/* Only the holder of the GIL can change a stack, so while that stays put the others need no read.
 */
static bool read_due_threads(pyu_ticker *ticker, bool *more, pyu_error *error) {
    pyu_roster *roster = &ticker->roster;
    size_t count = roster->threads.count;
    if (!PYU_RESERVE(ticker->due, count))
        return PYU_FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        if (is_due(roster->threads.items[i]))
            ticker->due.items[ticker->due.count++] = &roster->threads.items[i]->capture;
    }
    if (!copy_due(ticker, true, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        pyu_tracked *thread = roster->threads.items[i];
        if (!is_due(thread))
            continue;
        const pyu_gil_state *gil = &roster->list.interpreters.items[thread->interpreter].gil;
        bool is_holder = gil->last_holder == thread->state.address;
        if (!read_thread(ticker, thread, !ticker->gil_moved && !is_holder, error))
            return false;
        /* The holder unlinks itself as it exits, which changes no word that is watched. */
        ticker->lists_changed |= is_holder && thread->stack.frames.count == 0;
    }
    *more = ticker->lists_changed;
    for (size_t i = 0; ticker->gil_moved && i < count; i++) {
        roster->threads.items[i]->is_settled = false;
        *more |= is_due(roster->threads.items[i]);
    }
    ticker->gil_moved = false;
    return true;
}

static void enter_mode(pyu_ticker *ticker, bool stopped) {
    ticker->stopped = ticker->heap.reader.may_cancel = stopped;
    pyu_reader_restart(&ticker->heap.reader, stopped);
}

static bool relist(pyu_ticker *ticker, pyu_error *error) {
    pyu_roster *roster = &ticker->roster;
    if (!pyu_roster_refresh(roster, error))
        return false;
    for (size_t i = 0; i < roster->threads.count; i++) {
        pyu_tracked *thread = roster->threads.items[i];
        /* Who runs a subinterpreter's state is known only once that has been read. */
        thread->is_ignored =
            !thread->interpreter && !pyu_filter_takes_thread(&ticker->filter, &thread->state);
    }
    ticker->lists_changed = false;
    return true;
}

static bool is_wanted(const pyu_ticker *ticker, const pyu_tracked *thread) {
    if (!thread->interpreter || !ticker->filter.threads.count)
        return !thread->is_ignored;
    return pyu_filter_takes_thread(&ticker->filter, pyu_roster_host(&ticker->roster, thread));
}

static bool has_result(const pyu_tracked *thread) {
    return (thread->is_done || thread->is_settled) && !thread->is_gone;
}

static bool tally(pyu_ticker *ticker, pyu_tracked *thread, pyu_tick *tick, pyu_error *error) {
    /* Without the GIL, a thread whose stack stands still may be computing or asleep. */
    if (ticker->filter.mode == PYU_MODE_CPU && thread->is_settled && !thread->is_done &&
        !apply_mode(ticker, thread, &thread->is_skipped, error))
        return false;
    if (ticker->roster.list.interpreters.items[thread->interpreter].gil.last_holder ==
        thread->state.address)
        tick->busy_tid = thread->state.tid;
    pyu_fault fault = has_result(thread) ? thread->stack.fault : PYU_FAULT_UNCONFIRMED;
    if (fault == PYU_FAULT_NONE && thread->stack.frames.count == 0) {
        tick->empty++;
    } else if (thread->is_skipped) {
        tick->skipped++;
    } else if (fault == PYU_FAULT_NONE) {
        tick->accepted++;
        if (ticker->tasks.choice)
            pyu_task_stacks_tally(&ticker->tasks, thread, tick);
    } else {
        tick->rejected[fault]++;
        tick->is_marred = true;
    }
    return true;
}

bool pyu_ticker_read(pyu_ticker *ticker, bool stopped, pyu_tick *tick, pyu_error *error) {
    pyu_roster *roster = &ticker->roster;
    enter_mode(ticker, stopped);
    ticker->ticks++;
    for (size_t i = 0; i < roster->threads.count; i++)
        roster->threads.items[i]->is_done = false;
    ticker->lists_changed |= roster->list.problem.status != PYU_OK;
    bool more = true;
    for (int pass = 0; more && pass < MAX_PASSES; pass++) {
        if ((ticker->lists_changed && !relist(ticker, error)) ||
            !read_due_threads(ticker, &more, error))
            return false;
    }
    if (ticker->tasks.choice && !pyu_task_stacks_read(&ticker->tasks, roster, error))
        return false;
    *tick = (pyu_tick){.interpreter_gone = roster->list.interpreters.count == 0};
    for (size_t i = 0; i < roster->threads.count; i++) {
        pyu_tracked *thread = roster->threads.items[i];
        if (!thread->is_gone && is_wanted(ticker, thread) && !tally(ticker, thread, tick, error))
            return false;
    }
    return true;
}

bool pyu_ticker_record(pyu_ticker *ticker, uint64_t nanoseconds, pyu_error *error) {
    pyu_roster *roster = &ticker->roster;
    pyu_roster_advance(roster, nanoseconds);
    for (size_t i = 0; i < roster->threads.count; i++) {
        pyu_tracked *thread = roster->threads.items[i];
        if (has_result(thread) && !thread->is_skipped && thread->stack.fault == PYU_FAULT_NONE &&
            thread->stack.frames.count > 0 && is_wanted(ticker, thread) &&
            !(ticker->tasks.choice ? pyu_task_stacks_record(&ticker->tasks, roster, thread, error)
                                   : pyu_roster_record(roster, thread, error)))
            return false;
    }
    return pyu_roster_name(roster, false, error);
}

bool pyu_ticker_finish(pyu_ticker *ticker, bool stopped, pyu_profile **profile, pyu_error *error) {
    pyu_roster *roster = &ticker->roster;
    *profile = NULL;
    enter_mode(ticker, true);
    ticker->heap.reader.may_cancel = false; /* Ctrl-C ends the run, and must not lose it */
    if ((stopped && !(pyu_roster_refresh(roster, error) && pyu_roster_name(roster, true, error))) ||
        !pyu_profile_seal(roster->profile, error))
        return false;
    *profile = roster->profile;
    roster->profile = NULL;
    return true;
}
