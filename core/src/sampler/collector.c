#include "sampler/collector.h"

#include "discovery/runtime.h"
#include "sampler/thread_reader.h"

enum { MAX_PASSES = 3 };

bool pyu_collector_create(const pyu_runtime *runtime, const pyu_sampler_options *options,
                          pyu_collector **collector, pyu_error *error) {
    pyu_profile *profile = NULL;
    *collector = NULL;
    if (!pyu_profile_create(&profile, error))
        return false;
    pyu_collector *self = calloc(1, sizeof *self);
    if (!self) {
        pyu_profile_destroy(profile);
        return PYU_FAIL_MEMORY(error);
    }
    self->objects = pyu_object_reader_open(&runtime->target, &runtime->layout);
    self->codes = pyu_code_cache_open(&self->objects, &profile->interner, PYU_CODES_FOR_SAMPLING);
    self->walker = pyu_walker_open(&self->codes, false);
    self->unwinder = pyu_running_unwinder_open(&self->walker);
    self->table = (pyu_thread_table){
        .objects = &self->objects, .profile = profile, .runtime = runtime->info.address};
    self->lists_changed = true;
    if (options && options->unwind) {
        self->table.merger =
            (pyu_native_merger){.unwind = options->unwind, .context = options->context};
        self->walker.with_anchors = true;
    }
    self->tasks.graph = pyu_task_graph_open(&self->codes, &self->tasks.names);
    self->tasks.choice = options ? options->tasks : PYU_TASKS_NONE;
    if ((self->tasks.choice && !pyu_tasks_are_readable(&runtime->layout, error)) ||
        (options && !pyu_filter_start(&self->filter, options, &self->table, error))) {
        pyu_collector_destroy(self);
        return false;
    }
    *collector = self;
    return true;
}

void pyu_collector_destroy(pyu_collector *collector) {
    if (!collector)
        return;
    pyu_profile_destroy(collector->table.profile);
    pyu_thread_table_free(&collector->table);
    pyu_read_plan_free(&collector->detector.plan);
    pyu_task_stacks_free(&collector->tasks);
    pyu_call_history_free(&collector->calls);
    pyu_running_unwinder_free(&collector->unwinder);
    pyu_walker_free(&collector->walker);
    pyu_code_cache_free(&collector->codes);
    pyu_object_reader_free(&collector->objects);
    free((void *)collector->due.items);
    free(collector->ranges.items);
    free(collector->filter.threads.items);
    free(collector->fresh.frames.items);
    free(collector->again.frames.items);
    free(collector);
}

static bool is_due(const pyu_sampled_thread *thread) {
    return !thread->is_done && !thread->is_settled && !thread->is_ignored;
}

/* Only the holder of the GIL can change a stack, so while that stays put the others need no read.
 */
static bool read_due_threads(pyu_collector *collector, bool *more, pyu_error *error) {
    pyu_thread_table *table = &collector->table;
    size_t count = table->threads.count;
    if (!PYU_RESERVE(collector->due, count))
        return PYU_FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        if (is_due(table->threads.items[i]))
            collector->due.items[collector->due.count++] = &table->threads.items[i]->plan;
    }
    if (!pyu_copy_due(collector, true, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        pyu_sampled_thread *thread = table->threads.items[i];
        if (!is_due(thread))
            continue;
        const pyu_gil_state *gil = &table->list.interpreters.items[thread->interpreter].gil;
        bool is_holder = gil->last_holder == thread->state.address;
        if (!pyu_read_tracked(collector, thread, !collector->gil_moved && !is_holder, error))
            return false;
        /* The holder unlinks itself as it exits, which changes no word that is watched. */
        collector->lists_changed |= is_holder && thread->stack.frames.count == 0;
    }
    *more = collector->lists_changed;
    for (size_t i = 0; collector->gil_moved && i < count; i++) {
        table->threads.items[i]->is_settled = false;
        *more |= is_due(table->threads.items[i]);
    }
    collector->gil_moved = false;
    return true;
}

static void enter_mode(pyu_collector *collector, bool stopped) {
    collector->stopped = collector->objects.reader.may_cancel = stopped;
    pyu_memory_reader_restart(&collector->objects.reader, stopped);
}

static bool relist(pyu_collector *collector, pyu_error *error) {
    pyu_thread_table *table = &collector->table;
    if (!pyu_thread_table_refresh(table, error))
        return false;
    for (size_t i = 0; i < table->threads.count; i++) {
        pyu_sampled_thread *thread = table->threads.items[i];
        /* Who runs a subinterpreter's state is known only once that has been read. */
        thread->is_ignored =
            !thread->interpreter && !pyu_filter_takes_thread(&collector->filter, &thread->state);
    }
    collector->lists_changed = false;
    return true;
}

static bool is_wanted(const pyu_collector *collector, const pyu_sampled_thread *thread) {
    if (!thread->interpreter || !collector->filter.threads.count)
        return !thread->is_ignored;
    return pyu_filter_takes_thread(&collector->filter,
                                   pyu_thread_table_host(&collector->table, thread));
}

static bool has_result(const pyu_sampled_thread *thread) {
    return (thread->is_done || thread->is_settled) && !thread->is_gone;
}

static bool tally(pyu_collector *collector, pyu_sampled_thread *thread, pyu_tick *tick,
                  pyu_error *error) {
    /* Without the GIL, a thread whose stack stands still may be computing or asleep. */
    if (collector->filter.mode == PYU_MODE_CPU && thread->is_settled && !thread->is_done &&
        !pyu_apply_mode(collector, thread, &thread->is_skipped, error))
        return false;
    const pyu_gil_state *gil = &collector->table.list.interpreters.items[thread->interpreter].gil;
    bool is_holder = gil->last_holder == thread->state.address;
    if (is_holder && collector->filter.pid && thread->stack.frames.count > 0) {
        if (!pyu_find_host_tid(&collector->filter, &collector->table, thread, error) &&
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
        if (collector->tasks.choice)
            pyu_task_stacks_tally(&collector->tasks, thread, tick);
    } else {
        tick->rejected[fault]++;
        tick->has_drops = true;
    }
    return true;
}

/* A thread that a broken list does not reach may still be there, so it counts as rejected. */
static void tally_lost(const pyu_thread_table *table, pyu_tick *tick) {
    const pyu_thread_list *list = &table->list;
    if (list->problem.status == PYU_OK)
        return;
    size_t lost = pyu_max(table->whole_count, list->threads.count + 1) - list->threads.count;
    tick->rejected[pyu_fault_of(&list->problem)] += (uint32_t)lost;
    tick->lost_threads = tick->has_drops = true;
}

bool pyu_collector_before_stop(pyu_collector *collector, pyu_error *error) {
    enter_mode(collector, false);
    return pyu_filter_before_stop(&collector->filter, &collector->table, error);
}

bool pyu_collector_read(pyu_collector *collector, bool stopped, pyu_tick *tick, pyu_error *error) {
    pyu_thread_table *table = &collector->table;
    enter_mode(collector, stopped);
    collector->ticks++;
    for (size_t i = 0; i < table->threads.count; i++)
        table->threads.items[i]->is_done = false;
    collector->lists_changed |= table->list.problem.status != PYU_OK;
    bool more = true;
    for (int pass = 0; more && pass < MAX_PASSES; pass++) {
        if ((collector->lists_changed && !relist(collector, error)) ||
            !read_due_threads(collector, &more, error))
            return false;
    }
    /* Only a whole list can show that a thread which was not found has exited. */
    if (collector->lists_changed && !relist(collector, error))
        return false;
    if (collector->tasks.choice && !pyu_task_stacks_read(&collector->tasks, table, error))
        return false;
    *tick = (pyu_tick){0};
    tally_lost(table, tick);
    for (size_t i = 0; i < table->threads.count; i++) {
        pyu_sampled_thread *thread = table->threads.items[i];
        if (is_wanted(collector, thread) && !tally(collector, thread, tick, error))
            return false;
    }
    return true;
}

bool pyu_collector_record(pyu_collector *collector, uint64_t nanoseconds, pyu_error *error) {
    pyu_thread_table *table = &collector->table;
    collector->objects.reader.may_cancel =
        false; /* or the profile holds a tick that was not counted */
    pyu_thread_table_advance(table, nanoseconds);
    for (size_t i = 0; i < table->threads.count; i++) {
        pyu_sampled_thread *thread = table->threads.items[i];
        if (has_result(thread) && !thread->is_skipped && thread->stack.fault == PYU_FAULT_NONE &&
            thread->stack.frames.count > 0 && is_wanted(collector, thread) &&
            !(collector->tasks.choice
                  ? pyu_task_stacks_record(&collector->tasks, table, thread, error)
                  : pyu_thread_table_record(table, thread, error)))
            return false;
    }
    return pyu_thread_table_name(table, false, error);
}

bool pyu_collector_finish(pyu_collector *collector, bool stopped, pyu_profile **profile,
                          pyu_error *error) {
    pyu_thread_table *table = &collector->table;
    *profile = NULL;
    enter_mode(collector, true);
    collector->objects.reader.may_cancel = false; /* Ctrl-C ends the run, and must not lose it */
    if ((stopped &&
         !(pyu_thread_table_refresh(table, error) && pyu_thread_table_name(table, true, error))) ||
        !pyu_profile_seal(table->profile, error))
        return false;
    *profile = table->profile;
    table->profile = NULL;
    return true;
}
