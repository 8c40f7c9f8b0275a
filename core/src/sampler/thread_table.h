/* The threads that a sampler follows from tick to tick, and their part of the profile. */
#ifndef PYU_SAMPLER_THREAD_TABLE_H
#define PYU_SAMPLER_THREAD_TABLE_H

#include "profile/profile.h"
#include "sampler/native_merger.h"
#include "unwind/walker.h"

typedef struct pyu_step {
    uint32_t node, location;
} pyu_step;

typedef struct pyu_sampled_thread {
    pyu_thread_state state;
    size_t interpreter; /* an index into the thread table's list */
    pyu_read_plan plan;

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
} pyu_sampled_thread;

/* Set the first three members and zero the rest. */
typedef struct pyu_thread_table {
    pyu_object_reader *objects;
    pyu_profile *profile;
    uint64_t runtime;
    pyu_thread_list list;
    PYU_ARRAY(pyu_sampled_thread *) threads;
    size_t whole_count; /* of threads, when the list was last read whole */
    pyu_map profile_threads;
    pyu_native_merger merger;
    uint64_t tick;
    uint64_t origin, time, wait; /* nanoseconds: of the first tick, since it, and since the last */
} pyu_thread_table;

/* Reads the runtime's lists again. Threads that are still there keep all that is known of them. */
bool pyu_thread_table_refresh(pyu_thread_table *table, pyu_error *error);
/* The state that names the thread which runs this one. A subinterpreter's may name its maker. */
const pyu_thread_state *pyu_thread_table_host(const pyu_thread_table *table,
                                              const pyu_sampled_thread *thread);
/* Begins the tick that the next samples belong to. `nanoseconds` is monotonic. */
void pyu_thread_table_advance(pyu_thread_table *table, uint64_t nanoseconds);
/* Adds one sample of the thread's stack. */
bool pyu_thread_table_record(pyu_thread_table *table, pyu_sampled_thread *thread, pyu_error *error);
/* Asks `threading` for the names of all threads, or of those that have none and are due a try. */
bool pyu_thread_table_name(pyu_thread_table *table, bool all, pyu_error *error);
void pyu_thread_table_free(pyu_thread_table *table);

#endif
