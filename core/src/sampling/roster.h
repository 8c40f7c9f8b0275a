/* The threads that a sampler follows from tick to tick, and their part of the profile. */
#ifndef PYU_SAMPLING_ROSTER_H
#define PYU_SAMPLING_ROSTER_H

#include "profiles/profile.h"
#include "sampling/mixer.h"
#include "stacks/walker.h"

typedef struct pyu_step {
    uint32_t node, location;
} pyu_step;

typedef struct pyu_tracked {
    pyu_thread_state state;
    size_t interpreter; /* an index into the roster's list */
    pyu_capture capture;

    pyu_stack stack; /* the last read; with a fault, it is no sample */
    size_t agreed;   /* this many of its frames... */
    uint32_t streak; /* ...were the same in this many reads before it */
    bool is_done;    /* it has been read in this tick */
    bool is_settled; /* `stack` holds for as long as the GIL stays where it is */
    bool is_gone;
    bool is_ignored;                 /* the user asked for other threads */
    bool is_skipped;                 /* the mode leaves this moment out */
    bool is_on_edge;                 /* it has moved, and was read as a call started or ended */
    size_t gc_depth;                 /* frames outside a collection that it runs, or 0 */
    uint64_t host_tid, host_pthread; /* the thread that runs it, as this host knows that */
    bool ran_before_stop;
    bool is_recorded; /* `node` is of this very stack */

    uint32_t entry, node;     /* its thread and its stack in the profile */
    PYU_ARRAY(pyu_step) path; /* the last recorded stack */
    uint64_t age;             /* in ticks */
    bool is_named;
} pyu_tracked;

/* Set the first three members and zero the rest. */
typedef struct pyu_roster {
    pyu_heap *heap;
    pyu_profile *profile;
    uint64_t runtime;
    pyu_thread_list list;
    PYU_ARRAY(pyu_tracked *) threads;
    size_t whole_count; /* of threads, when the list was last read whole */
    pyu_map profile_threads;
    pyu_mixer mixer;
    uint64_t tick;
    uint64_t origin, time, wait; /* nanoseconds: of the first tick, since it, and since the last */
} pyu_roster;

/* Reads the runtime's lists again. Threads that are still there keep all that is known of them. */
bool pyu_roster_refresh(pyu_roster *roster, pyu_error *error);
/* The state that names the thread which runs this one. A subinterpreter's may name its maker. */
const pyu_thread_state *pyu_roster_host(const pyu_roster *roster, const pyu_tracked *thread);
/* Begins the tick that the next samples belong to. `nanoseconds` is monotonic. */
void pyu_roster_advance(pyu_roster *roster, uint64_t nanoseconds);
/* Adds one sample of the thread's stack. */
bool pyu_roster_record(pyu_roster *roster, pyu_tracked *thread, pyu_error *error);
/* Asks `threading` for the names of all threads, or of those that have none and are due a try. */
bool pyu_roster_name(pyu_roster *roster, bool all, pyu_error *error);
void pyu_roster_free(pyu_roster *roster);

#endif
