/* The sampler's thread: waits for each tick, and chooses how to hold the target for it. */
#include "base/array.h"
#include "base/clock.h"
#include "sampler/sampler.h"
#include "target/os_thread.h"

#include <sched.h>

static const uint64_t LOOK_WHILE_HELD = 50000;
static const uint64_t LOOK_INTERVAL = 50000000;
static const uint64_t GLANCE_INTERVAL = 500000;
static const uint64_t TICKS_FOR_A_REPEAT = 64;
static const uint64_t QUICK_RESUME = 200000;
static const uint64_t SHORTEST_SLEEP = 60000; /* a wake-up takes about this long */
static const uint64_t SHORTEST_TURN = 30000;  /* that a preempted thread gets between ticks */

/* Ends the run after a failure, and returns `ok`. */
static bool check(pyu_sampler *sampler, bool ok) {
    if (!ok)
        pyu_sampler_end(sampler, sampler->failure.status == PYU_CANCELLED ? PYU_ENDING_INTERRUPT
                                                                          : PYU_ENDING_ERROR);
    return ok;
}

static void count_tick(pyu_sampler *sampler, const pyu_tick *tick) {
    pyu_sampler_summary *summary = &sampler->summary;
    uint64_t now = sampler->tick_time;
    if (summary->ticks++ == 0) {
        sampler->first_tick = now;
        sampler->end_at = sampler->duration == PYU_NEVER ? PYU_NEVER : now + sampler->duration;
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
        pyu_sampler_end(sampler, PYU_ENDING_COUNT);
}

/* With no debugger, nothing stops the target at an exec, and the next program may be Python too. */
static bool has_program_ended(const pyu_sampler *sampler) {
    return sampler->own_stops && sampler->own_stops->has_ended(sampler->own_stops);
}

/* False if the tick does not count. */
static bool record(pyu_sampler *sampler, const pyu_tick *tick) {
    uint64_t pid = sampler->preemption.files.pid;
    if (has_program_ended(sampler))
        return false;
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

static pyu_process_state look_untraced(pyu_sampler *sampler) {
    uint64_t pid = sampler->preemption.files.pid;
    pyu_os_thread thread;
    sampler->watched_tid = pid;
    if (!pyu_os_thread_inspect(pid, pid, &thread)) {
        sampler->watched_tid = pyu_os_thread_with_memory(pid);
        if (!pyu_os_thread_inspect(pid, sampler->watched_tid, &thread))
            return (pyu_process_state){0};
    }
    return (pyu_process_state){.running = !thread.held,
                               .threads = thread.siblings - (sampler->watched_tid != pid)};
}

static void look(pyu_sampler *sampler, uint64_t now) {
    pyu_process_state before = sampler->state;
    if (sampler->own_stops) {
        sampler->state = look_untraced(sampler);
    } else {
        sampler->state = pyu_stop_request_look(&sampler->stop.request);
        sampler->watched_tid = sampler->stop.request.tid;
    }
    /* A Ctrl-C goes straight to a target that has the terminal, and shows nowhere else. */
    if (sampler->state.interrupt_blocked && !before.interrupt_blocked)
        pyu_sampler_end(sampler, PYU_ENDING_INTERRUPT);
    if (sampler->state.threads != before.threads)
        pyu_collector_expect_exits(sampler->collector);
    sampler->look_at = now + LOOK_INTERVAL;
}

static void set_priority(pyu_sampler *sampler, pyu_priority most) {
    most = most < sampler->best_priority ? most : sampler->best_priority;
    if (most != sampler->priority)
        sampler->priority = pyu_set_priority(most);
}

static bool keep_off(pyu_sampler *sampler, int processor) {
    bool is_off = processor == sampler->kept_off && processor != pyu_current_processor();
    if (!is_off && !pyu_move_off_processor(processor))
        return false;
    sampler->kept_off = processor;
    sampler->pinned_to = -1;
    return true;
}

static void follow(pyu_sampler *sampler, int processor) {
    bool is_there = processor == sampler->pinned_to && processor == pyu_current_processor();
    if (!is_there && pyu_move_to_processor(processor)) {
        sampler->pinned_to = processor;
        sampler->kept_off = -1;
    }
}

/* For a tick that preempts no one. The kernel likes to wake a thread beside the one that it reads.
 * Each tick would then halt the target, at moments that the scheduler picks and that are not
 * random.
 *
 * False while the debugger holds the target for its own ends, as when it loads a library's symbols.
 * Ticks in that time would all land on one line, so they are left out. */
static bool glance(pyu_sampler *sampler, uint64_t now) {
    pyu_thread_files *files = &sampler->preemption.files;
    pyu_thread_stat stat;
    if (!files->pid || now < sampler->glance_at)
        return true;
    if (!pyu_read_thread_stat(files, sampler->busy_tid, &stat) || stat.state == 'Z') {
        look(sampler, now);
        if (!pyu_read_thread_stat(files, sampler->watched_tid, &stat))
            return true; /* the tick or the request will find out what has become of it */
    }
    if (stat.state == 't' || stat.state == 'T')
        return false;
    sampler->wants_our_processor = !keep_off(sampler, stat.processor) && stat.state == 'R' &&
                                   stat.processor == pyu_current_processor();
    sampler->glance_at = now + GLANCE_INTERVAL;
    return true;
}

static bool is_rapid(const pyu_sampler *sampler) {
    return sampler->pacer.interval < 4 * SHORTEST_SLEEP;
}

/* A late wake-up comes when some other thread goes to sleep, and that moment is not random: it can
 * be the target at a nap, or the debugger just after it has resumed the target. */
static pyu_priority prompt_priority(const pyu_sampler *sampler) {
    bool is_urgent = !is_rapid(sampler) && sampler->stopping != PYU_STOPPING_NEVER;
    return is_urgent ? PYU_PRIORITY_REAL_TIME : PYU_PRIORITY_SHORT_SLICE;
}

static bool may_spin(const pyu_sampler *sampler) {
    return is_rapid(sampler) && sampler->priority != PYU_PRIORITY_REAL_TIME &&
           sampler->pinned_to < 0;
}

/* Waits until `time` at the latest. False once the run has ended. */
static bool go_on(pyu_sampler *sampler, uint64_t now, uint64_t time, bool spins) {
    if (now >= sampler->end_at)
        pyu_sampler_end(sampler, PYU_ENDING_DURATION);
    time = pyu_min(time, sampler->end_at);
    bool sleeps = time > now && !(spins && time < now + SHORTEST_SLEEP);
    return sampler->ending == PYU_ENDING_NONE &&
           pyu_debugger_stop_wait(&sampler->stop, sleeps ? time : 0) &&
           sampler->ending == PYU_ENDING_NONE;
}

/* A debugger takes a while to resume the target. Returns when it had. */
static uint64_t await_running(pyu_sampler *sampler) {
    set_priority(sampler, PYU_PRIORITY_ORDINARY); /* or the looks would hold the debugger up */
    for (uint64_t start = pyu_now(), now = start;; now = pyu_now()) {
        look(sampler, now);
        /* Spinning through a slow resume would only take a processor from the debugger. */
        bool spins = may_spin(sampler) && now < start + QUICK_RESUME;
        if (sampler->state.running || !go_on(sampler, now, now + LOOK_WHILE_HELD, spins))
            return now;
        if (spins)
            sched_yield();
    }
}

static bool await_tick(pyu_sampler *sampler) {
    for (;;) {
        uint64_t now = pyu_now(), due = sampler->pacer.due;
        /* A look follows a tick where it can, so as not to cost a wake-up of its own. */
        if (now < due && now >= sampler->look_at)
            look(sampler, now);
        if (!go_on(sampler, now, pyu_min(due, now + LOOK_INTERVAL), may_spin(sampler)))
            return false;
        if (now >= due) {
            if (now >= sampler->look_at + LOOK_INTERVAL)
                look(sampler, now);
            pyu_pacer_advance(&sampler->pacer, now);
            sampler->tick_due = due;
            sampler->tick_time = now;
            return true;
        }
    }
}

/* Ends a tick that held the target for `pause`. */
static void charge(pyu_sampler *sampler, uint64_t pause, uint64_t now) {
    sampler->paused += pause;
    pyu_pacer_postpone(&sampler->pacer, pause);
    pyu_pacer_set_interval(&sampler->pacer, pyu_pause_budget_charge(&sampler->budget, pause, now));
    sampler->summary.slowed_ticks += sampler->budget.is_binding;
    atomic_store_explicit(&sampler->is_slowed, sampler->budget.is_binding, memory_order_relaxed);
}

static void leave_tick_out(pyu_sampler *sampler) {
    pyu_pacer_wait_until(&sampler->pacer, pyu_now() + 2 * SHORTEST_SLEEP);
}

static void read_at_stop(void *context) {
    pyu_sampler *sampler = context;
    pyu_tick tick;
    if (sampler->ending == PYU_ENDING_NONE && read_stacks(sampler, true, &tick))
        sampler->summary.stops += record(sampler, &tick);
}

typedef struct own_stop {
    pyu_sampler *sampler;
    pyu_tick tick;
    bool was_read;
} own_stop;

static void read_at_own_stop(void *context) {
    own_stop *stop = context;
    stop->was_read = read_stacks(stop->sampler, true, &stop->tick);
}

/* Whether the tick was read, and the target stood still meanwhile. */
static bool is_exact(own_stop *stop, pyu_hold_result result) {
    pyu_collector_after_stop(stop->sampler->collector, result == PYU_HOLD_KEPT || !stop->was_read);
    stop->was_read &= result == PYU_HOLD_KEPT;
    return stop->was_read;
}

/* As when another tracer has the target. */
static void miss_stop(pyu_sampler *sampler, pyu_hold_result result) {
    if (sampler->ending != PYU_ENDING_NONE || has_program_ended(sampler))
        return;
    if (sampler->stopping == PYU_STOPPING_ALWAYS && result == PYU_HOLD_REFUSED) {
        check(sampler, PYU_FAIL(&sampler->failure, PYU_SYSTEM, 0,
                                "the process cannot be stopped, as another tracer has it or ptrace "
                                "is forbidden"));
        return;
    }
    count_tick(sampler, &(pyu_tick){.has_drops = true, .rejected[PYU_FAULT_UNCONFIRMED] = 1});
}

/* Stops one thread if that is enough. All but the read is done after the target is let go. */
static void tick_by_own_stop(pyu_sampler *sampler, uint64_t pause_so_far) {
    pyu_stops *stops = sampler->own_stops;
    uint64_t held_before = stops->held_nanoseconds;
    own_stop stop = {.sampler = sampler};
    pyu_hold_result result = PYU_HOLD_REFUSED;
    if (!sampler->unwinds)
        result = pyu_interpreter_hold_run(&sampler->interpreter, &stops->thread, read_at_own_stop,
                                          &stop);
    if (!is_exact(&stop, result) && sampler->ending == PYU_ENDING_NONE)
        result = stops->process.run(&stops->process, sampler->busy_tid, read_at_own_stop, &stop);
    if (sampler->unwinds) /* the first unwind through a library can take a second */
        set_priority(sampler, PYU_PRIORITY_ORDINARY);
    if (is_exact(&stop, result))
        sampler->summary.stops += record(sampler, &stop.tick);
    else
        miss_stop(sampler, result);
    uint64_t now = pyu_now();
    charge(sampler, pause_so_far + stops->held_nanoseconds - held_before, now);
    set_priority(sampler, prompt_priority(sampler));
    pyu_pacer_wait_until(&sampler->pacer, now + SHORTEST_TURN);
}

/* The thread `tid` stops first, and the debugger stops the others when it hears of that. */
static void tick_by_stop(pyu_sampler *sampler, uint64_t tid, uint64_t pause_so_far) {
    pyu_hold *hold = &sampler->stop.hold;
    sampler->glance_at = 0;
    if (!check(sampler, pyu_collector_before_stop(sampler->collector, &sampler->failure)))
        return;
    if (!glance(sampler, sampler->tick_time)) {
        leave_tick_out(sampler);
        return;
    }
    if (sampler->own_stops) {
        tick_by_own_stop(sampler, pause_so_far);
        return;
    }
    uint64_t start = pyu_now();
    if (hold->run(hold, tid, read_at_stop, sampler) != PYU_HOLD_KEPT ||
        sampler->ending != PYU_ENDING_NONE)
        return;
    uint64_t now = await_running(sampler);
    charge(sampler, pause_so_far + now - start, now);
    set_priority(sampler, prompt_priority(sampler));
}

static void tick_while_running(pyu_sampler *sampler) {
    pyu_tick tick;
    if (!glance(sampler, sampler->tick_time))
        leave_tick_out(sampler);
    else if (read_stacks(sampler, false, &tick))
        record(sampler, &tick);
}

static void step_aside(void *context) {
    pyu_sampler *sampler = context;
    uint64_t now = pyu_now();
    if (sampler->preemption.log.arrived_at && keep_off(sampler, pyu_current_processor()))
        sampler->stepped_aside_at = now;
}

static uint64_t time_preempting(const pyu_sampler *sampler, uint64_t now) {
    uint64_t since = sampler->preemption.log.preempted_since;
    return since
               ? pyu_max(sampler->stepped_aside_at ? sampler->stepped_aside_at : now, since) - since
               : 0;
}

static void note_outcome(pyu_sampler *sampler, bool read_running, const pyu_exact_outcome *outcome,
                         const pyu_tick *tick) {
    const pyu_preemption_log *log = &sampler->preemption.log;
    uint64_t now = sampler->tick_time;
    if (read_running) {
        pyu_policy_note_running_read(&sampler->policy, outcome->running_read_failed,
                                     tick->is_on_edge, now);
    }
    if (sampler->preemption.may_move && (log->arrived_at || outcome->needs_stop)) {
        uint64_t lateness =
            log->arrived_at && !read_running ? log->arrived_at - sampler->tick_due : 0;
        pyu_policy_note_preemption(&sampler->policy, outcome->needs_stop, lateness, log->moves,
                                   now);
    }
}

/* Waits for the next tick on the processor that it will need, if it will need one. */
static void prepare_next_tick(pyu_sampler *sampler, bool read_running, uint64_t now) {
    const pyu_preemption_log *log = &sampler->preemption.log;
    bool preempts = !read_running && pyu_policy_preempts(&sampler->policy, now);
    if (preempts && !sampler->stepped_aside_at)
        follow(sampler, log->processor);
    else if (!preempts && log->arrived_at)
        keep_off(sampler, log->processor);
    set_priority(sampler, preempts ? PYU_PRIORITY_REAL_TIME : prompt_priority(sampler));
    /* Whatever the rate, this thread must leave the processor to others. */
    if (!may_spin(sampler))
        pyu_pacer_wait_until(&sampler->pacer,
                             now + pyu_max(SHORTEST_TURN, (now - sampler->tick_time) / 4));
}

/* For a few instructions of a call or a yield, a thread's frames contradict each other. Such a tick
 * is taken again a moment later. That hides what was dropped, so it must stay rare. */
static bool may_repeat(const pyu_sampler *sampler) {
    return sampler->repeats <= sampler->summary.ticks / TICKS_FOR_A_REPEAT;
}

/* The first tick does so to decode the code that it meets, which would make a long hold. */
static bool reads_running(const pyu_sampler *sampler, uint64_t now) {
    return sampler->may_read_running &&
           (!sampler->summary.ticks || pyu_policy_reads_running(&sampler->policy, now));
}

static void tick_exactly(pyu_sampler *sampler) {
    uint64_t now = sampler->tick_time;
    pyu_preemption *preemption = &sampler->preemption;
    pyu_exact_ways ways = {&preemption->hold, reads_running(sampler, now), step_aside, sampler};
    if (ways.reads_running && !glance(sampler, now)) {
        leave_tick_out(sampler);
        return;
    }
    pyu_preemption_begin(preemption, pyu_policy_preempts(&sampler->policy, now), now);
    sampler->stepped_aside_at = 0;
    pyu_exact_outcome outcome;
    pyu_tick tick;
    if (!check(sampler, pyu_collector_read_exactly(sampler->collector, &ways, &outcome, &tick,
                                                   &sampler->failure)))
        return;
    sampler->busy_tid = tick.busy_tid ? tick.busy_tid : sampler->busy_tid;
    if (preemption->log.saw_debugger_stop) {
        leave_tick_out(sampler);
        return;
    }
    note_outcome(sampler, ways.reads_running, &outcome, &tick);
    if (outcome.needs_stop) {
        tick_by_stop(sampler, tick.busy_tid, time_preempting(sampler, pyu_now()));
        return;
    }
    bool has_preempted = preemption->log.preempted_since != 0;
    bool repeats = has_preempted && tick.has_drops && may_repeat(sampler);
    if (!repeats && record(sampler, &tick))
        sampler->summary.preemptions += has_preempted;
    now = pyu_now();
    /* On a shared processor, even a running read keeps the target waiting. */
    bool was_in_the_way = ways.reads_running && sampler->wants_our_processor;
    charge(sampler, was_in_the_way ? now - sampler->tick_time : time_preempting(sampler, now), now);
    sampler->repeats += repeats;
    if (repeats)
        sampler->pacer.due = now;
    prepare_next_tick(sampler, reads_running(sampler, now), now);
}

static void take_ticks(pyu_sampler *sampler) {
    pyu_wake_punctually();
    sampler->priority = sampler->best_priority = pyu_set_priority(PYU_PRIORITY_REAL_TIME);
    uint64_t now = await_running(sampler);
    sampler->pacer = pyu_pacer_start(sampler->interval, now);
    sampler->policy = pyu_policy_start(now);
    sampler->budget = pyu_pause_budget_start(sampler->max_pause, sampler->interval, now);
    set_priority(sampler, prompt_priority(sampler));
    while (await_tick(sampler)) {
        if (sampler->stopping == PYU_STOPPING_AS_NEEDED)
            tick_exactly(sampler);
        else if (sampler->stopping == PYU_STOPPING_NEVER)
            tick_while_running(sampler);
        else
            tick_by_stop(sampler, 0, 0);
    }
    set_priority(sampler, PYU_PRIORITY_ORDINARY);
}

static void do_nothing(void *context) {
    (void)context;
}

void *pyu_sampler_run(void *argument) {
    pyu_sampler *sampler = argument;
    pyu_debugger_stop *stop = &sampler->stop;
    if (pyu_debugger_stop_wait(stop, 0))
        take_ticks(sampler);
    /* The run is over, so the target is stopped whenever it is resumed. */
    while (pyu_debugger_stop_wait(stop, 0))
        stop->hold.run(&stop->hold, 0, do_nothing, NULL);
    return NULL;
}
