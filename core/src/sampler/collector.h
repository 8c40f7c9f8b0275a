/* One tick: read every thread's stack, then add what was accepted to a profile.
 * The collector knows nothing of clocks, signals or debuggers. */
#ifndef PYU_SAMPLER_COLLECTOR_H
#define PYU_SAMPLER_COLLECTOR_H

#include "pyunwind.h"
#include "target/hold.h"

typedef struct pyu_collector pyu_collector;

/* What one read found, in threads. */
typedef struct pyu_tick {
    uint32_t accepted, empty, skipped;
    uint64_t busy_tid; /* the GIL's last holder, as this host knows it; 0 if unknown */
    bool has_drops;    /* some stack was rejected */
    bool lost_threads; /* the list of threads could not be read whole */
    bool is_on_edge;   /* some running thread was read as a call started or ended */
    uint32_t rejected[PYU_FAULT_SLOTS];
} pyu_tick;

/* How a tick may make its reads exact. */
typedef struct pyu_exact_ways {
    pyu_hold *hold;     /* of single threads */
    bool reads_running; /* first try without a hold, and take the stacks that have been seen */
    void (*step_aside)(void *context); /* called before long work that needs no hold */
    void *context;
} pyu_exact_ways;

typedef struct pyu_exact_outcome {
    bool running_read_failed;
    bool needs_stop; /* the tick is void, since no hold could be had or kept */
} pyu_exact_outcome;

/* Call it while the target is stopped. The runtime must outlive the collector. Of the options,
 * which may be NULL, it heeds the mode, the threads, the tasks, the process and `unwind`. */
bool pyu_collector_create(const pyu_runtime *runtime, const pyu_sampler_options *options,
                          pyu_collector **collector, pyu_error *error);
void pyu_collector_destroy(pyu_collector *collector);

/* Has the next tick check for threads that have exited and left their stacks behind. */
void pyu_collector_expect_exits(pyu_collector *collector);
/* Call it just before asking for the stop of a tick. */
bool pyu_collector_before_stop(pyu_collector *collector, pyu_error *error);
/* For a stop that ends before its read is recorded. Unless it `was_kept`, that read is void. */
void pyu_collector_after_stop(pyu_collector *collector, bool was_kept);
/* With `stopped` false it calls only the target's memory callbacks, so any thread may call it.
 * It fails only for lack of memory or a cancellation: stacks that cannot be read are counted. */
bool pyu_collector_read(pyu_collector *collector, bool stopped, pyu_tick *tick, pyu_error *error);
/* Like a read of a running target, but no stack is accepted that its thread did not have. */
bool pyu_collector_read_exactly(pyu_collector *collector, const pyu_exact_ways *ways,
                                pyu_exact_outcome *outcome, pyu_tick *tick, pyu_error *error);
/* Adds the last read to the profile. `nanoseconds` is monotonic. */
bool pyu_collector_record(pyu_collector *collector, uint64_t nanoseconds, pyu_error *error);

/* Hands over the profile; after that the collector can only be destroyed. With `stopped`, the
 * target is still the same program and is stopped, and thread names are read once more. */
bool pyu_collector_finish(pyu_collector *collector, bool stopped, pyu_profile **profile,
                          pyu_error *error);

#endif
