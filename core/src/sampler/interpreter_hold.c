#include "sampler/interpreter_hold.h"

#include "base/clock.h"
#include "base/thread.h"
#include "discovery/runtime.h"
#include "target/preemption.h"
#include "target/process.h"

enum { TRIES = 3, PREEMPTION_TRIES = 50 };

void pyu_interpreter_hold_init(pyu_interpreter_hold *self, const pyu_runtime *runtime,
                               uint64_t pid) {
    *self = (pyu_interpreter_hold){.target.memory = runtime->target.memory};
    self->objects = pyu_object_reader_open(&self->target, &runtime->layout);
    pyu_memory_reader_restart(&self->objects.reader, false);
    self->table = pyu_thread_table_open(&self->objects, runtime->info.address, pid);
}

void pyu_interpreter_hold_free(pyu_interpreter_hold *self) {
    pyu_thread_table_free(&self->table);
    pyu_object_reader_free(&self->objects);
}

/* False unless the listed interpreter is still the only one, and has a GIL. */
static bool read_only_gil(pyu_interpreter_hold *self, pyu_gil_state *gil) {
    const pyu_layout *layout = self->objects.layout;
    const pyu_thread_list *list = &self->table.list;
    uint8_t copy[PYU_MAX_EXTENT];
    uint64_t first = 0;
    pyu_error error;
    if (layout->free_threaded || list->interpreters.count != 1 ||
        !list->interpreters.items[0].gil_address ||
        !pyu_read_member(&self->objects, self->table.runtime, layout->runtime_interpreters, &first,
                         &error) ||
        first != list->first_interpreter ||
        !pyu_read(&self->objects.reader, list->interpreters.items[0].gil_address, copy,
                  (size_t)layout->gil_extent, "the GIL", &error))
        return false;
    *gil = pyu_parse_gil(layout, copy);
    return true;
}

static pyu_sampled_thread *find_listed_holder(pyu_interpreter_hold *self) {
    pyu_gil_state gil;
    if (!self->is_listed || !read_only_gil(self, &gil))
        return NULL;
    for (size_t i = 0; i < self->table.threads.count; i++) {
        if (self->table.threads.items[i]->state.address == gil.last_holder)
            return self->table.threads.items[i];
    }
    return NULL;
}

static pyu_sampled_thread *find_holder(pyu_interpreter_hold *self) {
    pyu_error error;
    pyu_sampled_thread *holder = find_listed_holder(self);
    if (!holder && !self->objects.layout->free_threaded) {
        self->is_listed = pyu_thread_table_refresh(&self->table, &error);
        holder = find_listed_holder(self);
    }
    return holder && pyu_thread_table_find_os_thread(&self->table, holder, &error) ? holder : NULL;
}

typedef struct checked_work {
    pyu_interpreter_hold *self;
    const pyu_thread_state *holder;
    pyu_held_work *work;
    void *context;
    bool gil_stayed;
} checked_work;

/* A new thread's state can take an old one's address, and names its parent until it runs. */
static bool is_as_listed(pyu_object_reader *objects, const pyu_thread_state *listed) {
    uint8_t copy[PYU_MAX_EXTENT];
    pyu_error error;
    if (!pyu_read(&objects->reader, listed->address, copy, (size_t)objects->layout->thread_extent,
                  "the thread state", &error))
        return false;
    pyu_thread_state now = pyu_parse_thread_state(objects->layout, listed->address, copy);
    return now.serial == listed->serial && now.pthread == listed->pthread && now.tid == listed->tid;
}

static void work_between_checks(void *context) {
    checked_work *job = context;
    pyu_gil_state before, after;
    if (!read_only_gil(job->self, &before) || before.last_holder != job->holder->address ||
        !is_as_listed(&job->self->objects, job->holder))
        return;
    job->work(job->context);
    job->gil_stayed = read_only_gil(job->self, &after) && after.last_holder == before.last_holder &&
                      after.switches == before.switches;
}

pyu_hold_result pyu_interpreter_hold_run(pyu_interpreter_hold *self, pyu_hold *thread_hold,
                                         pyu_held_work *work, void *context) {
    const pyu_sampled_thread *holder = find_holder(self);
    if (!holder)
        return PYU_HOLD_REFUSED;
    checked_work job = {self, &holder->state, work, context, false};
    pyu_hold_result result =
        thread_hold->run(thread_hold, holder->os_thread, work_between_checks, &job);
    self->is_listed = result == PYU_HOLD_KEPT && job.gil_stayed;
    return result == PYU_HOLD_KEPT && !job.gil_stayed ? PYU_HOLD_BROKEN : result;
}

typedef struct single_hold {
    pyu_interpreter_hold interpreter;
    pyu_preemption preemption;
    pyu_stops *stops;
    bool wants_all;
    pyu_held_work *work;
    void *context;
    bool is_kept;
} single_hold;

static bool try_one_thread(single_hold *job, pyu_hold *hold, int tries) {
    pyu_hold_result result = PYU_HOLD_BROKEN;
    while (result == PYU_HOLD_BROKEN && tries-- > 0)
        result = pyu_interpreter_hold_run(&job->interpreter, hold, job->work, job->context);
    return result == PYU_HOLD_KEPT;
}

static bool try_preemption(single_hold *job, bool may_move, int tries) {
    pyu_preemption_begin(&job->preemption, may_move, pyu_now());
    return try_one_thread(job, &job->preemption.hold, tries);
}

static bool try_all_threads(single_hold *job) {
    pyu_hold *hold = &job->stops->process;
    pyu_hold_result result = PYU_HOLD_BROKEN;
    for (int i = 0; result == PYU_HOLD_BROKEN && i < TRIES; i++)
        result = hold->run(hold, 0, job->work, job->context);
    return result == PYU_HOLD_KEPT;
}

/* The first way leaves a sleeping thread asleep, and the last works under another tracer. */
static void *try_each_way(void *argument) {
    single_hold *job = argument;
    pyu_set_priority(PYU_PRIORITY_REAL_TIME); /* the target waits whenever this thread does */
    job->is_kept = job->wants_all
                       ? try_all_threads(job)
                       : try_preemption(job, false, 1) ||
                             try_one_thread(job, &job->stops->thread, TRIES) ||
                             try_all_threads(job) || try_preemption(job, true, PREEMPTION_TRIES);
    return NULL;
}

bool pyu_runtime_hold(const pyu_runtime *runtime, const pyu_process *process, pyu_stops *stops,
                      bool all_threads, pyu_held_work *work, void *context, pyu_error *error) {
    uint64_t pid = pyu_process_id(process);
    single_hold job = {.preemption = pyu_preemption_open("/proc", pid),
                       .stops = stops,
                       .wants_all = all_threads,
                       .work = work,
                       .context = context};
    pyu_interpreter_hold_init(&job.interpreter, runtime, pid);
    job.interpreter.target.memory = *pyu_process_memory(process);
    pthread_t thread; /* so that the caller's scheduling is left alone */
    bool has_started = pyu_start_thread(&thread, try_each_way, &job, error);
    if (has_started)
        pthread_join(thread, NULL);
    pyu_interpreter_hold_free(&job.interpreter);
    pyu_preemption_close(&job.preemption);
    return has_started &&
           (job.is_kept || PYU_FAIL(error, PYU_SYSTEM, 0, "the process could not be stopped"));
}
