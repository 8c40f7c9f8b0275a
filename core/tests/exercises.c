#include "exercises.h"

#include "base/array.h"
#include "exact_ticks.h"

#include <semaphore.h>

enum { TICKS = 4 };

#define DIGEST_ARRAY(digest, items, count) digest_bytes(digest, items, (count) * sizeof *(items))

static void digest_catalog(uint64_t *digest, const pyu_catalog *catalog) {
    if (catalog->string_count)
        digest_bytes(digest, catalog->text, catalog->string_starts[catalog->string_count]);
    DIGEST_ARRAY(digest, catalog->locations, catalog->location_count);
}

bool exercise_runtime(void *context, uint64_t *digest, pyu_error *error) {
    const subject *self = context;
    pyu_runtime *runtime = NULL;
    if (!pyu_runtime_open(self->target, &runtime, error))
        return false;
    *digest = pyu_runtime_describe(runtime)->address;
    pyu_runtime_destroy(runtime);
    return true;
}

/* The handles that a snapshot does not use. A fake frame has no variables to find. */
static bool inspect_frame(const subject *self, uint64_t frame, uint64_t *digest, pyu_error *error) {
    pyu_inspector *inspector = NULL;
    uint64_t object = 0;
    uint32_t text = 0;
    bool ok = pyu_inspector_open(self->runtime, &inspector, error) &&
              (pyu_inspector_find_variable(inspector, frame, "_", &object, error) ||
               error->status != PYU_NO_MEMORY) &&
              pyu_inspector_read_value(inspector, object, &text, error);
    if (ok)
        digest_catalog(digest, pyu_snapshot_catalog(pyu_inspector_snapshot(inspector)));
    pyu_inspector_destroy(inspector);
    return ok;
}

bool exercise_snapshot(void *context, uint64_t *digest, pyu_error *error) {
    const subject *self = context;
    pyu_snapshot *snapshot = NULL;
    if (!pyu_snapshot_take(self->runtime, &self->snapshot, &snapshot, error))
        return false;
    digest_catalog(digest, pyu_snapshot_catalog(snapshot));
    for (size_t i = 0; i < pyu_snapshot_thread_count(snapshot); i++) {
        const pyu_thread *thread = pyu_snapshot_thread(snapshot, i);
        DIGEST_ARRAY(digest, thread->frames, thread->frame_count);
        DIGEST_ARRAY(digest, thread->variables, thread->variable_count);
    }
    const pyu_thread *first = pyu_snapshot_thread(snapshot, 0);
    bool ok = inspect_frame(self, first->frame_count ? first->addresses[0] : 0, digest, error);
    pyu_snapshot_destroy(snapshot);
    return ok;
}

bool exercise_tasks(void *context, uint64_t *digest, pyu_error *error) {
    const subject *self = context;
    pyu_tasks *tasks = NULL;
    if (!pyu_tasks_take(self->runtime, &self->snapshot, &tasks, error))
        return false;
    const pyu_tasks_view *view = pyu_tasks_describe(tasks);
    digest_catalog(digest, view->catalog);
    DIGEST_ARRAY(digest, view->frames, view->frame_count);
    DIGEST_ARRAY(digest, view->awaiters, view->awaiter_count);
    for (size_t i = 0; i < view->task_count; i++) {
        const pyu_task_wait *wait = &view->waits[i];
        const uint32_t facts[] = {wait->name, wait->holder, wait->next_in_cycle, wait->cycle_end};
        DIGEST_ARRAY(digest, facts, sizeof facts / sizeof *facts);
    }
    DIGEST_ARRAY(digest, view->variables, view->variable_count);
    pyu_tasks_destroy(tasks);
    return true;
}

static bool digest_runs(const pyu_profile *profile, uint32_t thread, uint64_t *digest,
                        pyu_error *error) {
    pyu_runs *runs = NULL;
    bool ok = pyu_runs_open(profile, thread, &runs, error);
    const pyu_run *batch = NULL;
    for (size_t count = 1; ok && count;) {
        ok = pyu_runs_next(runs, &batch, &count, error);
        for (size_t i = 0; i < count; i++)
            *digest = *digest * 31 + batch[i].node + batch[i].samples;
    }
    pyu_runs_destroy(runs);
    return ok;
}

bool digest_profile(const pyu_profile *profile, uint64_t *digest, pyu_error *error) {
    const pyu_profile_view *view = pyu_profile_describe(profile);
    digest_catalog(digest, view->catalog);
    DIGEST_ARRAY(digest, view->nodes, view->node_count);
    DIGEST_ARRAY(digest, view->counts, view->count_count);
    bool ok = true;
    for (uint32_t thread = 0; ok && thread < view->thread_count; thread++)
        ok = digest_runs(profile, thread, digest, error);
    return ok;
}

bool exercise_collector(void *context, uint64_t *digest, pyu_error *error) {
    const subject *self = context;
    pyu_collector *collector = NULL;
    pyu_profile *profile = NULL;
    bool needs_stops = self->sampling.tasks || self->sampling.unwind;
    bool ok = pyu_collector_create(self->runtime, &self->sampling, &collector, error);
    for (uint64_t time = 0; ok && time < TICKS; time++) {
        pyu_tick tick;
        ok =
            (self->sampling.process
                 ? read_exactly_or_stopped(collector, !needs_stops && time % 2 == 0, &tick, error)
                 : pyu_collector_read(collector, needs_stops || time >= TICKS / 2, &tick, error)) &&
            pyu_collector_record(collector, time, error);
    }
    ok = ok && pyu_collector_finish(collector, true, &profile, error) &&
         digest_profile(profile, digest, error);
    pyu_collector_destroy(collector);
    pyu_profile_destroy(profile);
    return ok;
}

static void request_stop(void *requests) {
    sem_post(requests);
}

static bool run_sampler(pyu_sampler *sampler, sem_t *requests, pyu_error *error) {
    do {
        while (sem_trywait(requests) == 0) /* a request is repeated until it is answered */
            continue;
        pyu_sampler_resuming(sampler);
        sem_wait(requests);
    } while (pyu_sampler_stopped(sampler, PYU_STOP_REQUESTED) == PYU_ENDING_NONE);
    const pyu_error *failure = pyu_sampler_failure(sampler);
    if (failure)
        *error = *failure;
    return !failure;
}

/* After a failed tick, the profile so far must still be sound. */
static bool take_profile(pyu_sampler *sampler, uint64_t *digest, pyu_error *error) {
    pyu_profile *profile = NULL;
    bool ok = pyu_sampler_take_profile(sampler, true, &profile, error) &&
              digest_profile(profile, digest, error);
    pyu_profile_destroy(profile);
    return ok;
}

bool exercise_sampler(void *context, uint64_t *digest, pyu_error *error) {
    const subject *self = context;
    sem_t requests;
    sem_init(&requests, 0, 0);
    pyu_sampler_options options = self->sampling;
    options.struct_size = sizeof options;
    options.ticks = 2;
    options.rate = 1e6;
    options.request_stop = request_stop;
    options.context = &requests;
    pyu_sampler *sampler = NULL;
    bool ok = pyu_sampler_create(self->runtime, &options, &sampler, error);
    if (ok) {
        ok = run_sampler(sampler, &requests, error);
        ok = take_profile(sampler, digest, error) && ok;
    }
    pyu_sampler_destroy(sampler);
    sem_destroy(&requests);
    return ok;
}

bool unwind_two_frames(void *context, uint64_t tid, uint64_t pthread, pyu_native_stack *stack) {
    (void)context, (void)tid, (void)pthread;
    static const pyu_native_frame frames[] = {{8, 16, "read", "libc.so.6", false},
                                              {16, UINT64_MAX, NULL, "python", true}};
    *stack = (pyu_native_stack){sizeof *stack, frames, PYU_COUNT_OF(frames), true, true};
    return true;
}
