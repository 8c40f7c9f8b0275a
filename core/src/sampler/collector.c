#include "sampler/collector.h"

#include "discovery/runtime.h"
#include "sampler/exact_reader.h"
#include "sampler/recorder.h"
#include "sampler/task_stacks.h"
#include "sampler/validator.h"
#include "target/process.h"

enum { MAX_PASSES = 3, FEW_THREADS = 4 };

struct pyu_collector {
    pyu_profile *profile;
    pyu_object_reader objects;
    pyu_code_cache codes;
    pyu_thread_table table;
    pyu_filter filter;
    pyu_thread_reader reader;
    pyu_validator validator;
    pyu_task_stacks tasks;
    pyu_recorder recorder;
    pyu_exact_reader exact;
    bool expects_exits;
};

bool pyu_collector_create(const pyu_runtime *runtime, const pyu_sampler_options *options,
                          pyu_collector **collector, pyu_error *error) {
    static const pyu_sampler_options defaults = {0};
    options = options ? options : &defaults;
    pyu_profile *profile = NULL;
    *collector = NULL;
    if (!pyu_profile_create(&profile, error))
        return false;
    pyu_collector *self = calloc(1, sizeof *self);
    if (!self) {
        pyu_profile_destroy(profile);
        return PYU_FAIL_MEMORY(error);
    }
    self->profile = profile;
    self->objects = pyu_object_reader_open(&runtime->target, &runtime->layout);
    self->codes = pyu_code_cache_open(&self->objects, &profile->interner, PYU_CODES_FOR_SAMPLING);
    self->table = pyu_thread_table_open(&self->objects, runtime->info.address,
                                        pyu_process_id(options->process));
    pyu_thread_reader_init(
        &self->reader,
        pyu_walker_open(&self->objects, &profile->interner, &self->codes, options->unwind != NULL),
        &self->table, &self->filter);
    self->validator = pyu_validator_open(&self->reader);
    pyu_task_stacks_init(&self->tasks, &self->objects, &self->codes, profile, options->tasks);
    self->recorder = pyu_recorder_open(profile, &self->table, options->unwind, options->context);
    self->exact = pyu_exact_reader_open(&self->reader, &self->recorder, &self->tasks);
    if (!pyu_filter_start(&self->filter, options, &self->table, error) ||
        /* This lets the tasks look their section up while the debugger can be asked. */
        (options->tasks && !pyu_task_stacks_prepare(&self->tasks, &self->table, error))) {
        pyu_collector_destroy(self);
        return false;
    }
    *collector = self;
    return true;
}

void pyu_collector_destroy(pyu_collector *collector) {
    if (!collector)
        return;
    pyu_exact_reader_free(&collector->exact);
    pyu_recorder_free(&collector->recorder);
    pyu_task_stacks_free(&collector->tasks);
    pyu_validator_free(&collector->validator);
    pyu_thread_reader_free(&collector->reader);
    free(collector->filter.threads.items);
    pyu_thread_table_free(&collector->table);
    pyu_code_cache_free(&collector->codes);
    pyu_object_reader_free(&collector->objects);
    pyu_profile_destroy(collector->profile);
    free(collector);
}

/* Reads the threads that are due. `*more` says that another pass is needed: the lists changed, or
 * the GIL moved and so put carried stacks in doubt. */
static bool read_due_threads(pyu_collector *collector, bool *more, pyu_error *error) {
    pyu_thread_table *table = &collector->table;
    pyu_thread_reader *reader = &collector->reader;
    pyu_sampled_thread *const *threads = table->threads.items;
    size_t count = table->threads.count;
    for (size_t i = 0; i < count; i++) {
        if (threads[i]->read_state == PYU_THREAD_DUE &&
            !pyu_thread_reader_queue(reader, threads[i], error))
            return false;
    }
    if (!pyu_thread_reader_copy(reader, true, error))
        return false;

    for (size_t i = 0; i < count; i++) {
        pyu_sampled_thread *thread = threads[i];
        if (thread->read_state != PYU_THREAD_DUE)
            continue;
        bool is_quiet = !reader->changes.gil_moved && !pyu_is_last_holder(table, thread);
        pyu_read_result result;
        if (!pyu_thread_reader_read(reader, thread, &result, error) ||
            !pyu_validate(&collector->validator, thread, &result, is_quiet, error))
            return false;
        if (is_quiet && thread->stack.fault == PYU_FAULT_NONE)
            thread->read_state = PYU_THREAD_STILL;
    }

    *more = reader->changes.lists_changed;
    if (pyu_thread_reader_take_gil_move(reader)) {
        for (size_t i = 0; i < count; i++)
            *more |= threads[i]->read_state == PYU_THREAD_DUE;
    }
    return true;
}

static bool is_wanted(const pyu_collector *collector, const pyu_sampled_thread *thread) {
    if (thread->has_exited || thread->read_state == PYU_THREAD_IGNORED)
        return false;
    /* At its listing, a new thread may still have named the thread that started it. */
    return !collector->filter.threads.count ||
           pyu_filter_takes_thread(&collector->filter,
                                   pyu_thread_table_runner(&collector->table, thread));
}

typedef enum verdict { ACCEPTED, EMPTY, SKIPPED, REJECTED } verdict;

static verdict verdict_of(const pyu_sampled_thread *thread) {
    if (!pyu_has_stack(thread))
        return REJECTED;
    bool is_sound = thread->stack.fault == PYU_FAULT_NONE;
    if (is_sound && thread->stack.frames.count == 0)
        return EMPTY;
    if (thread->is_skipped)
        return SKIPPED;
    return is_sound ? ACCEPTED : REJECTED;
}

static bool note_activity(pyu_collector *collector, pyu_sampled_thread *thread, pyu_tick *tick,
                          pyu_error *error) {
    pyu_thread_table *table = &collector->table;
    /* Without the GIL, a thread whose stack stands still may be computing or asleep. */
    if (thread->read_state == PYU_THREAD_CARRIED)
        return collector->filter.mode != PYU_MODE_CPU ||
               pyu_thread_reader_apply_mode(&collector->reader, thread, &thread->is_skipped, error);
    bool is_holder = pyu_is_last_holder(table, thread);
    /* The start of a call is also where threads give up the GIL, and wait. */
    tick->is_on_edge |=
        thread->is_on_edge &&
        (is_holder || !table->list.interpreters.items[thread->interpreter].gil.enabled);
    if (!is_holder || !table->pid || (thread->stack.frames.count == 0 && !thread->stack.fault))
        return true;
    bool ok = pyu_thread_table_find_os_thread(table, thread, error) || !pyu_error_is_fatal(error);
    tick->busy_tid = thread->os_thread;
    return ok;
}

static void tally(pyu_collector *collector, pyu_sampled_thread *thread, pyu_tick *tick) {
    switch (verdict_of(thread)) {
    case ACCEPTED:
        tick->accepted++;
        if (collector->tasks.choice)
            pyu_task_stacks_tally(&collector->tasks, thread, tick);
        break;
    case EMPTY:
        tick->empty++;
        break;
    case SKIPPED:
        tick->skipped++;
        break;
    case REJECTED:
        tick->rejected[pyu_has_stack(thread) ? thread->stack.fault : PYU_FAULT_UNCONFIRMED]++;
        tick->has_drops = true;
    }
}

static bool tally_all(pyu_collector *collector, pyu_tick *tick, pyu_error *error) {
    const pyu_thread_table *table = &collector->table;
    const pyu_thread_list *list = &table->list;
    *tick = (pyu_tick){0};
    if (collector->expects_exits && !pyu_thread_table_find_exits(&collector->table, error))
        return false;
    collector->expects_exits = false;
    /* A thread that a broken list does not reach may still be there, so it counts as rejected. */
    if (list->problem.status != PYU_OK) {
        size_t lost = pyu_max(table->whole_count, list->threads.count + 1) - list->threads.count;
        tick->rejected[pyu_fault_of(&list->problem)] += (uint32_t)lost;
        tick->lost_threads = tick->has_drops = true;
    }
    for (size_t i = 0; i < table->threads.count; i++) {
        pyu_sampled_thread *thread = table->threads.items[i];
        if (!is_wanted(collector, thread))
            continue;
        if (!note_activity(collector, thread, tick, error))
            return false;
        tally(collector, thread, tick);
    }
    return true;
}

static void begin_tick(pyu_collector *collector, pyu_access access) {
    pyu_thread_reader_set_access(&collector->reader, access);
    pyu_thread_table_apply(&collector->table, PYU_TICK_BEGINS);
    collector->reader.changes.lists_changed |= collector->table.list.problem.status != PYU_OK;
}

void pyu_collector_expect_exits(pyu_collector *collector) {
    collector->expects_exits = true;
}

bool pyu_collector_before_stop(pyu_collector *collector, pyu_error *error) {
    pyu_thread_reader_set_access(&collector->reader, PYU_ACCESS_RUNNING);
    return pyu_filter_before_stop(&collector->filter, &collector->table, error);
}

void pyu_collector_after_stop(pyu_collector *collector, bool was_kept) {
    pyu_thread_reader_set_access(&collector->reader, PYU_ACCESS_RUNNING);
    if (was_kept)
        return;
    pyu_code_cache_flush(&collector->codes); /* it was filled without a running read's checks */
    collector->reader.changes.lists_changed = true;
    for (size_t i = 0; i < collector->table.threads.count; i++) {
        pyu_sampled_thread *thread = collector->table.threads.items[i];
        thread->stack.fault = PYU_FAULT_UNCONFIRMED;
        thread->read_state = PYU_THREAD_DUE;
    }
}

bool pyu_collector_read(pyu_collector *collector, bool stopped, pyu_tick *tick, pyu_error *error) {
    begin_tick(collector, stopped ? PYU_ACCESS_STOPPED : PYU_ACCESS_RUNNING);
    bool more = true;
    for (int pass = 0; more && pass < MAX_PASSES; pass++) {
        if (!pyu_thread_reader_relist(&collector->reader, error) ||
            !read_due_threads(collector, &more, error))
            return false;
    }
    /* Only a whole list can show that a thread which was not found has exited. */
    return pyu_thread_reader_relist(&collector->reader, error) &&
           (!collector->tasks.choice ||
            pyu_task_stacks_read(&collector->tasks, &collector->table, stopped, error)) &&
           tally_all(collector, tick, error);
}

/* Such as asking the kernel about every thread, or `threading` for the name of a new one. */
static bool has_long_work_left(const pyu_collector *collector) {
    const pyu_thread_table *table = &collector->table;
    bool is_long = table->threads.count > FEW_THREADS &&
                   (collector->filter.mode == PYU_MODE_CPU || collector->expects_exits);
    for (size_t i = 0; i < table->threads.count && !is_long; i++) {
        const pyu_sampled_thread *thread = table->threads.items[i];
        is_long = thread->record.entry == PYU_NONE && verdict_of(thread) == ACCEPTED &&
                  is_wanted(collector, thread);
    }
    return is_long;
}

bool pyu_collector_read_exactly(pyu_collector *collector, const pyu_exact_ways *ways,
                                pyu_exact_outcome *outcome, pyu_tick *tick, pyu_error *error) {
    begin_tick(collector, PYU_ACCESS_RUNNING);
    if (!pyu_read_exactly(&collector->exact, ways, outcome, error))
        return false;
    if (outcome->needs_stop) {
        *tick = (pyu_tick){.busy_tid = collector->exact.last_held};
        return true;
    }
    if (has_long_work_left(collector))
        ways->step_aside(ways->context);
    return tally_all(collector, tick, error);
}

bool pyu_collector_record(pyu_collector *collector, uint64_t nanoseconds, pyu_error *error) {
    pyu_recorder *recorder = &collector->recorder;
    collector->objects.reader.may_cancel =
        false; /* or the profile holds a tick that was not counted */
    pyu_recorder_advance(recorder, nanoseconds);
    for (size_t i = 0; i < collector->table.threads.count; i++) {
        pyu_sampled_thread *thread = collector->table.threads.items[i];
        if (verdict_of(thread) == ACCEPTED && is_wanted(collector, thread) &&
            !(collector->tasks.choice
                  ? pyu_task_stacks_record(&collector->tasks, recorder, thread, error)
                  : pyu_recorder_add(recorder, thread, error)))
            return false;
    }
    return pyu_recorder_name_threads(recorder, false, error);
}

bool pyu_collector_finish(pyu_collector *collector, bool stopped, pyu_profile **profile,
                          pyu_error *error) {
    *profile = NULL;
    pyu_thread_reader_set_access(&collector->reader, PYU_ACCESS_STOPPED);
    collector->objects.reader.may_cancel = false; /* Ctrl-C ends the run, and must not lose it */
    if ((stopped && !(pyu_thread_table_refresh(&collector->table, error) &&
                      pyu_recorder_name_threads(&collector->recorder, true, error))) ||
        !pyu_profile_seal(collector->profile, error))
        return false;
    *profile = collector->profile;
    collector->profile = NULL;
    return true;
}
