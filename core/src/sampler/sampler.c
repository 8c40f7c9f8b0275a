/* The thread that takes ticks while the debugger lets the target run. */
#include "base/clock.h"
#include "base/sized.h"
#include "discovery/runtime.h"
#include "sampler/collector.h"
#include "sampler/pacer.h"
#include "sampler/policy.h"
#include "target/debugger_stop.h"
#include "target/os_thread.h"
#include "target/process.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

static const uint64_t NEVER = UINT64_MAX;
static const uint64_t LOOK_WHILE_HELD = 20000;
static const uint64_t LOOK_WHILE_RUNNING = 4000000;
static const uint64_t QUICK_RESUME = 200000;
static const uint64_t SHORTEST_SLEEP = 60000; /* the kernel adds about this much to any sleep */
static const double LONGEST_SECONDS = 1e9;    /* keeps sums of times far from overflow */

struct pyu_sampler {
    pthread_t thread;
    pyu_debugger_stop stop; /* says which thread may use the members that are not atomic */

    _Atomic pyu_ending ending;
    /* Whoever shows these also watches for Ctrl-C, so must not wait for a long tick. */
    _Atomic uint64_t shown_ticks, shown_samples;
    atomic_uint shown_changes; /* odd while the pair is being written */

    uint64_t tick_limit, duration, interval;
    pyu_stopping stopping;
    pyu_policy policy;
    pyu_collector *collector;
    pyu_pacer pacer;

    uint64_t busy_tid, live_threads;
    bool is_held; /* by the debugger, at the last look */
    bool interrupt_blocked;
    uint64_t tick_time, look_at;
    uint64_t first_tick, end_at, paused;

    pyu_sampler_summary summary;
    pyu_error failure; /* with PYU_ENDING_ERROR */
};

static uint64_t to_nanoseconds(double seconds) {
    return (uint64_t)((seconds < LONGEST_SECONDS ? seconds : LONGEST_SECONDS) * (double)PYU_SECOND);
}

/* The first cause stands. */
static void end(pyu_sampler *sampler, pyu_ending ending) {
    pyu_ending none = PYU_ENDING_NONE;
    atomic_compare_exchange_strong(&sampler->ending, &none, ending);
}

/* Ends the run after a failure, and returns `ok`. */
static bool check(pyu_sampler *sampler, bool ok) {
    if (!ok)
        end(sampler,
            sampler->failure.status == PYU_CANCELLED ? PYU_ENDING_INTERRUPT : PYU_ENDING_ERROR);
    return ok;
}

static void count_tick(pyu_sampler *sampler, const pyu_tick *tick) {
    pyu_sampler_summary *summary = &sampler->summary;
    uint64_t now = sampler->tick_time;
    if (summary->ticks++ == 0) {
        sampler->first_tick = now;
        sampler->end_at = sampler->duration == NEVER ? NEVER : now + sampler->duration;
    }
    summary->samples += tick->accepted;
    sampler->shown_changes++;
    sampler->shown_ticks = summary->ticks;
    sampler->shown_samples = summary->samples;
    sampler->shown_changes++;
    summary->empty += tick->empty;
    summary->skipped += tick->skipped;
    summary->marred_ticks += tick->has_drops;
    summary->partial_ticks += tick->lost_threads;
    for (size_t fault = 0; tick->has_drops && fault < PYU_FAULT_SLOTS; fault++)
        summary->rejected[fault] += tick->rejected[fault];
    summary->nanoseconds = now - sampler->first_tick;
    summary->paused_nanoseconds = sampler->paused;
    if (summary->ticks == sampler->tick_limit)
        end(sampler, PYU_ENDING_COUNT);
}

/* False if the tick does not count. */
static bool record(pyu_sampler *sampler, const pyu_tick *tick) {
    uint64_t pid = sampler->stop.request.pid;
    if (tick->lost_threads && pid && !pyu_os_thread_with_memory(pid))
        return false; /* the process is exiting, and its debugger has yet to say so */
    if (!check(sampler,
               pyu_collector_record(sampler->collector, sampler->tick_time - sampler->paused,
                                    &sampler->failure)))
        return false;
    count_tick(sampler, tick);
    return true;
}

static bool read_stacks(pyu_sampler *sampler, bool stopped, pyu_tick *tick) {
    if (!check(sampler, pyu_collector_read(sampler->collector, stopped, tick, &sampler->failure)))
        return false;
    sampler->busy_tid = tick->busy_tid;
    return true;
}

static void look(pyu_sampler *sampler, uint64_t now) {
    pyu_stop_request *request = &sampler->stop.request;
    pyu_process_state state = pyu_stop_request_look(request);
    /* A Ctrl-C goes straight to a target that has the terminal, and shows nowhere else. */
    if (state.interrupt_blocked && !sampler->interrupt_blocked)
        end(sampler, PYU_ENDING_INTERRUPT);
    sampler->interrupt_blocked = state.interrupt_blocked;
    sampler->is_held = !state.running;
    if (state.threads != sampler->live_threads)
        pyu_collector_expect_exits(sampler->collector);
    sampler->live_threads = state.threads;
    sampler->look_at = now + LOOK_WHILE_RUNNING;
}

/* The kernel likes to wake a thread beside the one that it reads. Each tick would then halt the
 * target, at moments that the scheduler picks and that are not random. */
static void keep_clear(const pyu_sampler *sampler) {
    const pyu_stop_request *request = &sampler->stop.request;
    if (request->pid)
        pyu_os_thread_keep_clear_of(request->pid,
                                    sampler->busy_tid ? sampler->busy_tid : request->tid);
}

static bool may_spin(const pyu_sampler *sampler) {
    return sampler->interval < 4 * SHORTEST_SLEEP;
}

/* Waits until `time` at the latest. False once the run has ended. */
static bool go_on(pyu_sampler *sampler, uint64_t now, uint64_t time, bool spins) {
    if (now >= sampler->end_at)
        end(sampler, PYU_ENDING_DURATION);
    time = pyu_min(time, sampler->end_at);
    bool sleeps = time > now && !(spins && time < now + SHORTEST_SLEEP);
    return sampler->ending == PYU_ENDING_NONE &&
           pyu_debugger_stop_wait(&sampler->stop, sleeps ? time : 0) &&
           sampler->ending == PYU_ENDING_NONE;
}

/* A debugger takes a while to resume the target. Returns when it had. */
static uint64_t await_running(pyu_sampler *sampler) {
    for (uint64_t start = pyu_now(), now = start;; now = pyu_now()) {
        look(sampler, now);
        /* Spinning through a slow resume would only take a processor from the debugger. */
        bool spins = may_spin(sampler) && now < start + QUICK_RESUME;
        if (!sampler->is_held || !go_on(sampler, now, now + LOOK_WHILE_HELD, spins))
            return now;
        if (spins)
            sched_yield();
    }
}

static bool await_tick(pyu_sampler *sampler) {
    for (;;) {
        uint64_t now = pyu_now();
        if (!go_on(sampler, now, pyu_min(sampler->pacer.due, sampler->look_at), may_spin(sampler)))
            return false;
        bool is_due = now >= sampler->pacer.due;
        if (now >= sampler->look_at || (is_due && sampler->is_held)) {
            look(sampler, now);
            keep_clear(sampler);
        }
        if (!is_due)
            continue;
        pyu_pacer_advance(&sampler->pacer, now);
        sampler->tick_time = now;
        /* The debugger also holds the target for its own ends, as when it loads a library's
         * symbols. Ticks in that time would all land on one line, so they are left out. */
        if (!sampler->is_held)
            return true;
        pyu_pacer_postpone(&sampler->pacer,
                           may_spin(sampler) ? SHORTEST_SLEEP + LOOK_WHILE_HELD : 0);
    }
}

static void read_at_stop(void *context) {
    pyu_sampler *sampler = context;
    pyu_tick tick;
    if (sampler->ending == PYU_ENDING_NONE && read_stacks(sampler, true, &tick))
        sampler->summary.stops += record(sampler, &tick);
}

static void tick_by_stop(pyu_sampler *sampler) {
    pyu_hold *hold = &sampler->stop.hold;
    if (!check(sampler, pyu_collector_before_stop(sampler->collector, &sampler->failure)) ||
        hold->run(hold, 0, read_at_stop, sampler) != PYU_HOLD_KEPT ||
        sampler->ending != PYU_ENDING_NONE)
        return;
    uint64_t pause = await_running(sampler) - sampler->tick_time;
    sampler->paused += pause;
    pyu_pacer_postpone(&sampler->pacer, pause);
    keep_clear(sampler);
}

static void take_tick(pyu_sampler *sampler) {
    pyu_tick tick;
    if (sampler->stopping == PYU_STOPPING_ALWAYS) {
        tick_by_stop(sampler);
    } else if (read_stacks(sampler, false, &tick)) {
        bool stops = sampler->policy.stops; /* the read then only tells when that can end */
        if (sampler->stopping == PYU_STOPPING_AS_NEEDED)
            pyu_policy_note(&sampler->policy, tick.has_drops, tick.is_on_edge);
        if (stops)
            tick_by_stop(sampler);
        else
            record(sampler, &tick);
    }
}

static void do_nothing(void *context) {
    (void)context;
}

static void *run(void *argument) {
    pyu_sampler *sampler = argument;
    pyu_debugger_stop *stop = &sampler->stop;
    if (pyu_debugger_stop_wait(stop, 0)) {
        sampler->pacer = pyu_pacer_start(sampler->interval, await_running(sampler));
        keep_clear(sampler);
        while (await_tick(sampler))
            take_tick(sampler);
    }
    /* The run is over, so the target is stopped whenever it is resumed. */
    while (pyu_debugger_stop_wait(stop, 0))
        stop->hold.run(&stop->hold, 0, do_nothing, NULL);
    return NULL;
}

static bool start_thread(pyu_sampler *sampler, pyu_error *error) {
    /* GDB hangs if another thread takes its SIGCHLD. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&sampler->thread, NULL, run, sampler);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure == 0 ||
           PYU_FAIL(error, PYU_SYSTEM, 0, "cannot start a thread: %s", strerror(failure));
}

static pyu_stopping choose_stopping(const pyu_runtime *runtime,
                                    const pyu_sampler_options *options) {
    /* Before 3.11 no two frames share a copy, so a running read is hardly ever to be trusted. */
    bool reads_well = pyu_has(runtime->layout.thread_chunk);
    if (!options->process || options->unwind || options->tasks ||
        (options->stopping == PYU_STOPPING_AS_NEEDED && !reads_well))
        return PYU_STOPPING_ALWAYS;
    return options->stopping;
}

static bool check_options(const pyu_sampler_options *options, pyu_error *error) {
    if (options->stopping == PYU_STOPPING_NEVER && !options->process)
        return PYU_FAIL(
            error, PYU_UNSUPPORTED, 0,
            "a running target can be read only by the direct reader, which is not in use");
    if ((unsigned)options->stopping > PYU_STOPPING_NEVER || !options->request_stop ||
        (unsigned)options->tasks > PYU_TASKS_ALL || (options->unwind && options->tasks) ||
        ((options->unwind || options->tasks) && options->stopping == PYU_STOPPING_NEVER) ||
        !(options->rate > 0) || !(options->seconds >= 0) || options->local_pid > INT32_MAX)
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
    created->duration = options.seconds > 0 ? to_nanoseconds(options.seconds) : NEVER;
    created->interval = to_nanoseconds(1 / options.rate);
    created->end_at = NEVER;
    created->stopping = choose_stopping(runtime, &options);
    uint64_t pid = options.process ? pyu_process_id(options.process) : options.local_pid;
    pyu_debugger_stop_init(&created->stop, pid, options.request_stop, options.context);
    created->interrupt_blocked = pyu_stop_request_look(&created->stop.request).interrupt_blocked;

    if (!pyu_collector_create(runtime, &options, &created->collector, error) ||
        !start_thread(created, error)) {
        pyu_collector_destroy(created->collector);
        pyu_debugger_stop_free(&created->stop);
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
        end(sampler, PYU_ENDING_OUTSIDE);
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
    end(sampler, PYU_ENDING_INTERRUPT);
    pyu_debugger_stop_wake(&sampler->stop);
}

const pyu_sampler_summary *pyu_sampler_describe(const pyu_sampler *sampler) {
    /* An interrupt can end the run from another thread, which must not touch the summary. */
    ((pyu_sampler *)sampler)->summary.ending = sampler->ending;
    return &sampler->summary;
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
    end(sampler, PYU_ENDING_OUTSIDE);
    pyu_debugger_stop_park(&sampler->stop);
    return pyu_collector_finish(sampler->collector, same_program, profile, error);
}
