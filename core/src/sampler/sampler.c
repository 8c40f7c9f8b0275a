/* The sampler as its caller sees it. */
#include "sampler/sampler.h"

#include "base/clock.h"
#include "base/sized.h"
#include "base/thread.h"
#include "target/process.h"

#include <stdlib.h>

static const double LONGEST_SECONDS = 1e9; /* keeps sums of times far from overflow */

static uint64_t to_nanoseconds(double seconds) {
    return (uint64_t)((seconds < LONGEST_SECONDS ? seconds : LONGEST_SECONDS) * (double)PYU_SECOND);
}

static bool check_options(const pyu_sampler_options *options, pyu_error *error) {
    if (options->stopping == PYU_STOPPING_NEVER && !options->process)
        return PYU_FAIL(
            error, PYU_UNSUPPORTED, 0,
            "a running target can be read only by the direct reader, which is not in use");
    if ((unsigned)options->stopping > PYU_STOPPING_NEVER || !options->request_stop ||
        (unsigned)options->tasks > PYU_TASKS_ALL || (options->unwind && options->tasks) ||
        ((options->unwind || options->tasks) && options->stopping == PYU_STOPPING_NEVER) ||
        !(options->rate > 0) || !(options->seconds >= 0) || options->local_pid > INT32_MAX ||
        !(options->max_pause >= 0) || (options->stops && !options->process))
        return PYU_FAIL(error, PYU_BAD_ARGUMENT, 0, "the sampler's options are not valid");
    return true;
}

bool pyu_sampler_create(const pyu_runtime *runtime, const pyu_sampler_options *given,
                        pyu_sampler **sampler, pyu_error *error) {
    *sampler = NULL;
    pyu_sampler_options options;
    if (!PYU_COPY_SIZED(pyu_sampler_options, tasks, &options, given, error) ||
        !check_options(&options, error))
        return false;
    pyu_sampler *created = calloc(1, sizeof *created);
    if (!created)
        return PYU_FAIL_MEMORY(error);
    created->tick_limit = options.ticks;
    created->duration = options.seconds > 0 ? to_nanoseconds(options.seconds) : PYU_NEVER;
    created->interval = to_nanoseconds(1 / options.rate);
    created->end_at = PYU_NEVER;
    created->max_pause = options.max_pause;
    created->stopping = !options.process || options.unwind ? PYU_STOPPING_ALWAYS : options.stopping;
    /* An exception or a task lies apart from a stack, and only a hold shows that they go together.
     */
    created->may_read_running = !options.tasks && options.mode != PYU_MODE_EXCEPTION;
    created->pinned_to = created->kept_off = -1;
    uint64_t pid = options.process ? pyu_process_id(options.process) : options.local_pid;
    created->unwinds = options.unwind != NULL;
    created->own_stops = options.stops;
    pyu_interpreter_hold_init(&created->interpreter, runtime, pid);
    pyu_debugger_stop_init(&created->stop, options.stops ? 0 : pid, options.request_stop,
                           options.context);
    created->preemption = pyu_preemption_open("/proc", pid);
    created->state.interrupt_blocked =
        pyu_stop_request_look(&created->stop.request).interrupt_blocked;

    if (!pyu_collector_create(runtime, &options, &created->collector, error) ||
        !pyu_start_thread(&created->thread, pyu_sampler_run, created, error)) {
        pyu_collector_destroy(created->collector);
        pyu_debugger_stop_free(&created->stop);
        pyu_interpreter_hold_free(&created->interpreter);
        free(created);
        return false;
    }
    *sampler = created;
    return true;
}

void pyu_sampler_destroy(pyu_sampler *sampler) {
    if (!sampler)
        return;
    pyu_debugger_stop_close(&sampler->stop);
    pthread_join(sampler->thread, NULL);
    pyu_debugger_stop_free(&sampler->stop);
    pyu_preemption_close(&sampler->preemption);
    pyu_interpreter_hold_free(&sampler->interpreter);
    pyu_collector_destroy(sampler->collector);
    free(sampler);
}

void pyu_sampler_resuming(pyu_sampler *sampler) {
    pyu_debugger_stop_park(&sampler->stop);
    /* A request that is left over must be taken before the thread runs an instruction. */
    if (sampler->ending != PYU_ENDING_NONE && sampler->stop.request.unanswered)
        pyu_stop_request_send(&sampler->stop.request, pyu_now());
    pyu_debugger_stop_resume(&sampler->stop);
}

pyu_ending pyu_sampler_stopped(pyu_sampler *sampler, uint32_t causes) {
    if (!pyu_debugger_stop_stopped(&sampler->stop, causes))
        pyu_sampler_end(sampler, PYU_ENDING_OUTSIDE);
    return sampler->ending;
}

bool pyu_sampler_unanswered(pyu_sampler *sampler, uint64_t *tid) {
    pyu_debugger_stop_park(&sampler->stop);
    *tid = sampler->stop.request.tid;
    return sampler->stop.request.unanswered;
}

void pyu_sampler_stop_thread(pyu_sampler *sampler, uint64_t tid) {
    pyu_stop_request *request = &sampler->stop.request;
    pyu_debugger_stop_park(&sampler->stop);
    if (request->pid && !request->unanswered) {
        pyu_stop_request_aim(request, tid);
        request->unanswered = true; /* it is sent as the thread resumes */
    }
}

void pyu_sampler_interrupt(pyu_sampler *sampler) {
    pyu_sampler_end(sampler, PYU_ENDING_INTERRUPT);
    pyu_debugger_stop_wake(&sampler->stop);
}

const pyu_sampler_summary *pyu_sampler_describe(const pyu_sampler *sampler) {
    /* An interrupt can end the run from another thread, which must not touch the summary. */
    ((pyu_sampler *)sampler)->summary.ending = sampler->ending;
    return &sampler->summary;
}

bool pyu_sampler_is_slowed(const pyu_sampler *sampler) {
    return sampler->is_slowed;
}

void pyu_sampler_progress(pyu_sampler *sampler, uint64_t *ticks, uint64_t *samples) {
    unsigned changes = 0;
    do {
        changes = sampler->shown_changes;
        *ticks = sampler->shown_ticks;
        *samples = sampler->shown_samples;
    } while (changes % 2 || changes != sampler->shown_changes);
}

const pyu_error *pyu_sampler_failure(const pyu_sampler *sampler) {
    return sampler->ending == PYU_ENDING_ERROR ? &sampler->failure : NULL;
}

bool pyu_sampler_take_profile(pyu_sampler *sampler, bool same_program, pyu_profile **profile,
                              pyu_error *error) {
    pyu_sampler_end(sampler, PYU_ENDING_OUTSIDE);
    pyu_debugger_stop_park(&sampler->stop);
    return pyu_collector_finish(sampler->collector, same_program, profile, error);
}
