#include "sampling/ticker.h"

#include "discovery/runtime.h"
#include "sampling/reading.h"

enum { MAX_PASSES = 3 };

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
    if (!pyu_copy_due(ticker, true, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        pyu_tracked *thread = roster->threads.items[i];
        if (!is_due(thread))
            continue;
        const pyu_gil_state *gil = &roster->list.interpreters.items[thread->interpreter].gil;
        bool is_holder = gil->last_holder == thread->state.address;
        if (!pyu_read_tracked(ticker, thread, !ticker->gil_moved && !is_holder, error))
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
        !pyu_apply_mode(ticker, thread, &thread->is_skipped, error))
        return false;
    const pyu_gil_state *gil = &ticker->roster.list.interpreters.items[thread->interpreter].gil;
    bool is_holder = gil->last_holder == thread->state.address;
    if (is_holder && ticker->filter.pid && thread->stack.frames.count > 0) {
        if (!pyu_find_host_tid(&ticker->filter, &ticker->roster, thread, error) &&
            pyu_error_is_fatal(error))
            return false;
        tick->busy_tid = thread->host_tid;
    }
    /* The start of a call is also where threads give up the GIL, and wait. */
    tick->is_on_edge |= thread->is_done && thread->is_on_edge && (is_holder || !gil->enabled);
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

/* A thread that a broken list does not reach may still be there, so it counts as rejected. */
static void tally_lost(const pyu_roster *roster, pyu_tick *tick) {
    const pyu_thread_list *list = &roster->list;
    if (list->problem.status == PYU_OK)
        return;
    size_t lost = pyu_max(roster->whole_count, list->threads.count + 1) - list->threads.count;
    tick->rejected[pyu_fault_of(&list->problem)] += (uint32_t)lost;
    tick->lost_threads = tick->is_marred = true;
}

bool pyu_ticker_before_stop(pyu_ticker *ticker, pyu_error *error) {
    enter_mode(ticker, false);
    return pyu_filter_before_stop(&ticker->filter, &ticker->roster, error);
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
    /* Only a whole list can show that a thread which was not found has exited. */
    if (ticker->lists_changed && !relist(ticker, error))
        return false;
    if (ticker->tasks.choice && !pyu_task_stacks_read(&ticker->tasks, roster, error))
        return false;
    *tick = (pyu_tick){0};
    tally_lost(roster, tick);
    for (size_t i = 0; i < roster->threads.count; i++) {
        pyu_tracked *thread = roster->threads.items[i];
        if (is_wanted(ticker, thread) && !tally(ticker, thread, tick, error))
            return false;
    }
    return true;
}

bool pyu_ticker_record(pyu_ticker *ticker, uint64_t nanoseconds, pyu_error *error) {
    pyu_roster *roster = &ticker->roster;
    ticker->heap.reader.may_cancel = false; /* or the profile holds a tick that was not counted */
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
