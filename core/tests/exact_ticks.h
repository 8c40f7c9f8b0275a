/* Ticks of the default policy, for tests that have no thread to hold. */
#ifndef EXACT_TICKS_H
#define EXACT_TICKS_H

#include "sampler/collector.h"

/* It holds nothing, and says that every third hold broke. */
typedef struct pretended_hold {
    pyu_hold hold;
    unsigned runs;
} pretended_hold;

static inline pyu_hold_result pretend_to_hold(pyu_hold *hold, uint64_t tid, pyu_held_work *work,
                                              void *context) {
    (void)tid;
    bool breaks = ((pretended_hold *)hold)->runs++ % 3 == 0;
    work(context);
    return breaks ? PYU_HOLD_BROKEN : PYU_HOLD_KEPT;
}

static inline void stay(void *context) {
    (void)context;
}

/* Falls back to a stop, as the sampler does. With the caller's own process in the collector's
 * options, the target's main thread can be held. */
static inline bool read_exactly_or_stopped(pyu_collector *collector, bool reads_running,
                                           pyu_tick *tick, pyu_error *error) {
    pretended_hold hold = {.hold = {pretend_to_hold}};
    pyu_exact_ways ways = {&hold.hold, reads_running, stay, NULL};
    pyu_exact_outcome outcome;
    return pyu_collector_read_exactly(collector, &ways, &outcome, tick, error) &&
           (!outcome.needs_stop || pyu_collector_read(collector, true, tick, error));
}

#endif
