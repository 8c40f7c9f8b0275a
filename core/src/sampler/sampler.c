/* The thread that paces ticks while the debugger lets the target run. */
#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/sized.h"
#include "discovery/runtime.h"
#include "sampler/collector.h"
#include "sampler/pacer.h"
#include "sampler/policy.h"
#include "sampler/stopper.h"
#include "target/os_thread.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static const uint64_t NEVER = UINT64_MAX;
static const uint64_t LOOK_WHILE_HELD = 20000;
static const uint64_t LOOK_WHILE_RUNNING = 4000000;
static const uint64_t QUICK_RESUME = 200000;
static const uint64_t SHORTEST_SLEEP = 60000; /* the kernel adds about this much to any sleep */
static const double LONGEST_SECONDS = 1e9;    /* keeps sums of times far from overflow */

struct pyu_sampler {
    /* The thread holds the lock except while it waits. So that it can tick without a break, others
     * announce themselves in `visitors`, and it makes way. */
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_uint visitors;
    bool quit;
    /* Whoever shows these also watches for Ctrl-C, so must not wait for a long tick. */
    _Atomic uint64_t shown_ticks, shown_samples;
    atomic_uint shown_changes; /* odd while the pair is being written */

    uint64_t tick_limit, duration;
    pyu_stopping stopping;
    pyu_policy policy;
    pyu_collector *collector;
    pyu_pacer pacer;
    pyu_stopper stopper;
    uint64_t busy_tid;

    bool resumed;       /* between pyu_sampler_resuming and pyu_sampler_stopped */
    bool awaiting_tick; /* the next stop takes a tick */
    bool held;          /* the target was not running at the last look */
    bool held_for_tick;
    bool interrupt_blocked;
    uint64_t held_since, resumed_at, look_at, move_at;
    uint64_t first_tick, end_at, paused;
    pyu_sampler_summary summary;
    pyu_error failure; /* with PYU_ENDING_ERROR */
};

static uint64_t to_nanoseconds(double seconds) {
    return (uint64_t)((seconds < LONGEST_SECONDS ? seconds : LONGEST_SECONDS) * (double)PYU_SECOND);
}

static void end(pyu_sampler *sampler, pyu_ending ending) {
    if (sampler->summary.ending == PYU_ENDING_NONE)
        sampler->summary.ending = ending;
}

static void end_by_failure(pyu_sampler *sampler) {
    bool cancelled = sampler->failure.status == PYU_CANCELLED;
    end(sampler, cancelled ? PYU_ENDING_INTERRUPT : PYU_ENDING_ERROR);
}

static bool read_stacks(pyu_sampler *sampler, bool stopped, pyu_tick *tick) {
    if (!pyu_collector_read(sampler->collector, stopped, tick, &sampler->failure)) {
        end_by_failure(sampler);
        return false;
    }
    sampler->busy_tid = tick->busy_tid;
    if (!stopped && sampler->stopping == PYU_STOPPING_AS_NEEDED)
        pyu_policy_note(&sampler->policy, tick->has_drops, tick->is_on_edge);
    return true;
}

static void take_tick(pyu_sampler *sampler, bool stopped, uint64_t now) {
    pyu_tick tick;
    if (!read_stacks(sampler, stopped, &tick))
        return;
    if (tick.lost_threads && sampler->stopper.pid &&
        !pyu_os_thread_with_memory(sampler->stopper.pid))
        return; /* the process is exiting, and its debugger has yet to say so */
    if (!pyu_collector_record(sampler->collector, now - sampler->paused, &sampler->failure)) {
        end_by_failure(sampler);
        return;
    }
    pyu_sampler_summary *summary = &sampler->summary;
    if (summary->ticks++ == 0) {
        sampler->first_tick = now;
        sampler->end_at = sampler->duration == NEVER ? NEVER : now + sampler->duration;
    }
    summary->samples += tick.accepted;
    sampler->shown_changes++;
    sampler->shown_ticks = summary->ticks;
    sampler->shown_samples = summary->samples;
    sampler->shown_changes++;
    summary->empty += tick.empty;
    summary->skipped += tick.skipped;
    summary->marred_ticks += tick.has_drops;
    summary->partial_ticks += tick.lost_threads;
    for (size_t fault = 0; fault < PYU_FAULT_SLOTS; fault++)
        summary->rejected[fault] += tick.rejected[fault];
    summary->nanoseconds = now - sampler->first_tick;
    summary->paused_nanoseconds = sampler->paused;
    if (summary->ticks == sampler->tick_limit)
        end(sampler, PYU_ENDING_COUNT);
}

/* The debugger also holds the target for its own ends, as when it loads a library's symbols.
 * Ticks in that time would all land on one line. */
static void look(pyu_sampler *sampler, uint64_t now) {
    pyu_sighting sighting = pyu_stopper_look(&sampler->stopper);
    /* A Ctrl-C goes straight to a target that has the terminal, and shows nowhere else. */
    if (sighting.interrupt_blocked && !sampler->interrupt_blocked)
        end(sampler, PYU_ENDING_INTERRUPT);
    sampler->interrupt_blocked = sighting.interrupt_blocked;

    if (sampler->held && sighting.running) {
        pyu_pacer_postpone(&sampler->pacer, now - sampler->held_since);
        sampler->paused += sampler->held_for_tick ? now - sampler->held_since : 0;
        sampler->held_for_tick = false;
    } else if (!sampler->held) {
        sampler->held_since = now;
    }
    /* The kernel likes to wake a thread beside the one that it reads. Each tick would then halt the
     * target, at moments that the scheduler picks and that are not random. */
    if (sighting.running && sampler->stopper.pid && now >= sampler->move_at) {
        pyu_os_thread_keep_clear_of(sampler->stopper.pid,
                                    sampler->busy_tid ? sampler->busy_tid : sampler->stopper.tid);
        sampler->move_at = now + LOOK_WHILE_RUNNING;
    }
    sampler->held = !sighting.running;
    sampler->look_at = now + (sampler->held ? LOOK_WHILE_HELD : LOOK_WHILE_RUNNING);
}

/* Does what is due, and returns when to come back. */
static uint64_t step(pyu_sampler *sampler, uint64_t now) {
    if (now >= sampler->end_at)
        end(sampler, PYU_ENDING_DURATION);
    if (sampler->summary.ending != PYU_ENDING_NONE || sampler->awaiting_tick)
        return pyu_stopper_pursue(&sampler->stopper, now);
    if (now >= sampler->look_at) {
        look(sampler, now);
        return now;
    }
    uint64_t due = sampler->held ? NEVER : sampler->pacer.due;
    if (now < due)
        return pyu_min(due, pyu_min(sampler->look_at, sampler->end_at));

    pyu_pacer_advance(&sampler->pacer, now);
    if (sampler->stopping != PYU_STOPPING_ALWAYS && !sampler->policy.stops) {
        take_tick(sampler, false, now);
        return now;
    }
    pyu_tick trial; /* only tells the policy whether reads can be trusted again */
    if (sampler->stopping == PYU_STOPPING_ALWAYS || read_stacks(sampler, false, &trial)) {
        if (!pyu_collector_before_stop(sampler->collector, &sampler->failure))
            end_by_failure(sampler);
        sampler->awaiting_tick = sampler->held = true;
        sampler->held_since = now;
    }
    return now;
}

static void *run(void *argument) {
    pyu_sampler *sampler = argument;
    pthread_mutex_lock(&sampler->lock);
    while (!sampler->quit) {
        if (!sampler->resumed || atomic_load(&sampler->visitors) > 0) {
            pthread_cond_wait(&sampler->changed, &sampler->lock);
            continue;
        }
        uint64_t now = pyu_now();
        uint64_t wake = step(sampler, now);
        /* Spinning through a slow resume would only take a processor from the debugger. */
        bool is_slow = sampler->held && now > sampler->resumed_at + QUICK_RESUME;
        bool spins =
            !is_slow && sampler->pacer.interval < 4 * SHORTEST_SLEEP && wake < now + SHORTEST_SLEEP;
        if (wake > now && !spins) {
            pyu_wait_until(&sampler->changed, &sampler->lock, wake);
        } else if (wake > now && sampler->held) {
            sched_yield(); /* the debugger may be waiting for this processor */
        }
    }
    pthread_mutex_unlock(&sampler->lock);
    return NULL;
}

static void enter(pyu_sampler *sampler) {
    atomic_fetch_add(&sampler->visitors, 1);
    pthread_mutex_lock(&sampler->lock);
    atomic_fetch_sub(&sampler->visitors, 1);
}

static void leave(pyu_sampler *sampler) {
    pthread_mutex_unlock(&sampler->lock);
    pthread_cond_signal(&sampler->changed);
}

static bool start_thread(pyu_sampler *sampler, pyu_error *error) {
    pyu_init_condition(&sampler->changed);
    pthread_mutex_init(&sampler->lock, NULL);

    /* GDB hangs if another thread takes its SIGCHLD. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&sampler->thread, NULL, run, sampler);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure == 0)
        return true;
    pthread_cond_destroy(&sampler->changed);
    pthread_mutex_destroy(&sampler->lock);
    return PYU_FAIL(error, PYU_SYSTEM, 0, "cannot start a thread: %s", strerror(failure));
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

bool pyu_sampler_create(const pyu_runtime *runtime, const pyu_sampler_options *given,
                        pyu_sampler **sampler, pyu_error *error) {
    *sampler = NULL;
    pyu_sampler_options copy;
    pyu_copy_sized(&copy, sizeof copy, given);
    const pyu_sampler_options *options = &copy;
    if (options->stopping == PYU_STOPPING_NEVER && !options->process)
        return PYU_FAIL(
            error, PYU_UNSUPPORTED, 0,
            "a running target can be read only by the direct reader, which is not in use");
    if ((unsigned)options->stopping > PYU_STOPPING_NEVER || !options->request_stop ||
        (unsigned)options->tasks > PYU_TASKS_ALL || (options->unwind && options->tasks) ||
        ((options->unwind || options->tasks) && options->stopping == PYU_STOPPING_NEVER) ||
        !(options->rate > 0) || !(options->seconds >= 0))
        return PYU_FAIL(error, PYU_BAD_ARGUMENT, 0, "the sampler's options are not valid");
    pyu_sampler *created = calloc(1, sizeof *created);
    if (!created)
        return PYU_FAIL_MEMORY(error);
    created->tick_limit = options->ticks;
    created->duration = options->seconds > 0 ? to_nanoseconds(options->seconds) : NEVER;
    created->end_at = NEVER;
    created->stopping = choose_stopping(runtime, options);
    created->held = true;
    created->held_since = pyu_now();
    created->pacer = pyu_pacer_start(to_nanoseconds(1 / options->rate), created->held_since);
    created->stopper = (pyu_stopper){
        .pid = options->process ? pyu_process_id(options->process) : 0,
        .request_stop = options->request_stop,
        .context = options->context,
    };
    created->interrupt_blocked = pyu_stopper_look(&created->stopper).interrupt_blocked;
    if (!pyu_collector_create(runtime, options, &created->collector, error) ||
        !start_thread(created, error)) {
        pyu_collector_destroy(created->collector);
        free(created);
        return false;
    }
    *sampler = created;
    return true;
}

void pyu_sampler_destroy(pyu_sampler *sampler) {
    if (!sampler)
        return;
    enter(sampler);
    sampler->quit = true;
    leave(sampler);
    pthread_join(sampler->thread, NULL);
    pthread_cond_destroy(&sampler->changed);
    pthread_mutex_destroy(&sampler->lock);
    pyu_collector_destroy(sampler->collector);
    free(sampler);
}

void pyu_sampler_resuming(pyu_sampler *sampler) {
    enter(sampler);
    if (sampler->summary.ending != PYU_ENDING_NONE && sampler->stopper.unanswered)
        pyu_stopper_request(&sampler->stopper, pyu_now());
    sampler->resumed = true;
    sampler->resumed_at = pyu_now();
    sampler->look_at = 0;
    leave(sampler);
}

pyu_ending pyu_sampler_stopped(pyu_sampler *sampler, uint32_t causes) {
    enter(sampler);
    sampler->resumed = false;
    if (causes != PYU_STOP_REQUESTED || !sampler->stopper.unanswered)
        end(sampler, PYU_ENDING_OUTSIDE);
    pyu_stopper_stopped(&sampler->stopper, causes & PYU_STOP_REQUESTED);
    if (sampler->awaiting_tick && sampler->summary.ending == PYU_ENDING_NONE) {
        sampler->summary.stops++;
        sampler->held_for_tick = true;
        take_tick(sampler, true, sampler->held_since);
    }
    sampler->awaiting_tick = false;
    pyu_ending ending = sampler->summary.ending;
    leave(sampler);
    return ending;
}

bool pyu_sampler_unanswered(pyu_sampler *sampler, uint64_t *tid) {
    enter(sampler);
    bool unanswered = sampler->stopper.unanswered;
    *tid = sampler->stopper.tid;
    leave(sampler);
    return unanswered;
}

void pyu_sampler_interrupt(pyu_sampler *sampler) {
    enter(sampler);
    end(sampler, PYU_ENDING_INTERRUPT);
    leave(sampler);
}

const pyu_sampler_summary *pyu_sampler_describe(const pyu_sampler *sampler) {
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
    return sampler->summary.ending == PYU_ENDING_ERROR ? &sampler->failure : NULL;
}

bool pyu_sampler_take_profile(pyu_sampler *sampler, bool same_program, pyu_profile **profile,
                              pyu_error *error) {
    enter(sampler);
    end(sampler, PYU_ENDING_OUTSIDE);
    sampler->resumed = false;
    bool taken = pyu_collector_finish(sampler->collector, same_program, profile, error);
    leave(sampler);
    return taken;
}
