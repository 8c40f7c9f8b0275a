/* What the sampler's public functions and its own thread share. */
#ifndef PYU_SAMPLER_SAMPLER_H
#define PYU_SAMPLER_SAMPLER_H

#include "sampler/collector.h"
#include "sampler/interpreter_hold.h"
#include "sampler/pacer.h"
#include "sampler/pause_budget.h"
#include "sampler/policy.h"
#include "target/debugger_stop.h"
#include "target/preemption.h"

#include <stdatomic.h>

#define PYU_NEVER UINT64_MAX

/* Times are nanoseconds of pyu_now(). */
struct pyu_sampler {
    pthread_t thread;
    pyu_debugger_stop stop; /* says which thread may use the members that are not atomic */
    pyu_preemption preemption;
    pyu_collector *collector;
    pyu_stops *own_stops;             /* in place of the debugger's, or NULL */
    pyu_interpreter_hold interpreter; /* with those */

    _Atomic pyu_ending ending;
    /* Whoever shows these also watches for Ctrl-C, so must not wait for a long tick. */
    _Atomic uint64_t shown_ticks, shown_samples;
    atomic_uint shown_changes; /* odd while the pair is being written */
    atomic_bool is_slowed;

    /* The options. */
    uint64_t tick_limit, duration, interval;
    double max_pause;
    pyu_stopping stopping;
    bool may_read_running, unwinds;

    pyu_pacer pacer;
    pyu_policy policy;
    pyu_pause_budget budget;
    pyu_priority priority, best_priority; /* of the sampler's thread */
    int pinned_to, kept_off;              /* processors, or -1 */

    /* The target, at the last look. */
    pyu_process_state state;
    uint64_t watched_tid, busy_tid, look_at, glance_at;
    bool wants_our_processor; /* and there is no other for the sampler */

    uint64_t tick_due, tick_time, stepped_aside_at; /* of the tick in hand */
    uint64_t first_tick, end_at, paused, repeats;
    pyu_sampler_summary summary;
    pyu_error failure; /* with PYU_ENDING_ERROR */
};

/* The first cause stands. */
static inline void pyu_sampler_end(pyu_sampler *sampler, pyu_ending ending) {
    pyu_ending none = PYU_ENDING_NONE;
    atomic_compare_exchange_strong(&sampler->ending, &none, ending);
}

/* The body of the sampler's thread. Its argument is the sampler. */
void *pyu_sampler_run(void *argument);

#endif
