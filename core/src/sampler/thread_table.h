/* The threads that a sampler follows from tick to tick, and where each stands within a tick. */
#ifndef PYU_SAMPLER_THREAD_TABLE_H
#define PYU_SAMPLER_THREAD_TABLE_H

#include "target/os_thread.h"
#include "unwind/walker.h"

/* Only the holder of the GIL can change a stack. So another thread's stack, once read, stays true
 * until the GIL changes hands. */
typedef enum pyu_read_state {
    PYU_THREAD_DUE,     /* its stack has yet to be read in this tick */
    PYU_THREAD_READ,    /* it was read in this tick, and may have changed since */
    PYU_THREAD_STILL,   /* it was read in this tick, and holds until the GIL moves */
    PYU_THREAD_CARRIED, /* it was read in an earlier tick, and the GIL has not moved since */
    PYU_THREAD_MISSING, /* its thread state was not found; the next listing tells why */
    PYU_THREAD_IGNORED, /* the user asked for other threads */
    PYU_READ_STATES,
} pyu_read_state;

typedef enum pyu_table_event { PYU_TICK_BEGINS, PYU_GIL_MOVES, PYU_THREADS_LISTED } pyu_table_event;

typedef struct pyu_path_step {
    uint32_t node, location;
} pyu_path_step;

/* What the recorder keeps for a thread. */
typedef struct pyu_thread_record {
    uint32_t entry;                /* in the profile's threads, or PYU_NONE */
    uint32_t node;                 /* of the thread's stack; PYU_NONE until that is recorded */
    PYU_ARRAY(pyu_path_step) path; /* the last recorded stack */
    uint64_t unnamed_ticks;        /* UINT64_MAX once there is no need to look for its name */
} pyu_thread_record;

typedef struct pyu_sampled_thread {
    pyu_thread_state state;
    size_t interpreter; /* an index into the table's list */
    pyu_read_state read_state;
    pyu_read_plan plan;

    /* The last read. */
    pyu_stack stack;          /* with a fault, it is no sample */
    size_t gc_depth;          /* frames outside a collection that it runs, or 0 */
    bool is_skipped;          /* the mode leaves that moment out */
    bool is_on_edge;          /* it had moved, and was read as a call started or ended */
    uint32_t unchanged_reads; /* in a row, at none of which it had the GIL */
    /* The validator has seen this many of the frames in this many earlier reads in a row. */
    size_t agreed_frames;
    uint32_t agreeing_reads;

    uint64_t os_thread;      /* this host's id for the thread that runs it, once looked up */
    pyu_thread_id runner_id; /* the target's ids for that thread */
    bool has_exited;         /* by pthread_exit, which leaves its state and frames behind */
    bool ran_before_stop;    /* these two are for the cpu mode */
    uint64_t turns_at_start; /* on a processor; 0 once it has had another */
    pyu_thread_record record;
} pyu_sampled_thread;

typedef struct pyu_thread_table {
    pyu_object_reader *objects;
    uint64_t runtime;
    uint64_t pid; /* of a process on this host, or 0 */
    pyu_os_thread_index os_threads;
    pyu_thread_list list;
    size_t whole_count; /* of threads, when the list was last read whole */
    PYU_ARRAY(pyu_sampled_thread *) threads;
} pyu_thread_table;

static inline pyu_thread_table pyu_thread_table_open(pyu_object_reader *objects, uint64_t runtime,
                                                     uint64_t pid) {
    return (pyu_thread_table){.objects = objects, .runtime = runtime, .pid = pid};
}

/* Reads the runtime's lists again. Threads that are still there keep all that is known of them. */
bool pyu_thread_table_refresh(pyu_thread_table *table, pyu_error *error);
/* Moves every thread to its next state. */
void pyu_thread_table_apply(pyu_thread_table *table, pyu_table_event event);
/* The state that names the thread which runs this one. A subinterpreter's may name its maker. */
const pyu_thread_state *pyu_thread_table_runner(const pyu_thread_table *table,
                                                const pyu_sampled_thread *thread);
/* Sets `os_thread`. In a PID namespace it differs from the id that the target stores. */
bool pyu_thread_table_find_os_thread(pyu_thread_table *table, pyu_sampled_thread *thread,
                                     pyu_error *error);
/* Sets each thread's `has_exited`. Only a fatal error fails. */
bool pyu_thread_table_find_exits(pyu_thread_table *table, pyu_error *error);
void pyu_thread_table_free(pyu_thread_table *table);

static inline bool pyu_has_stack(const pyu_sampled_thread *thread) {
    return thread->read_state >= PYU_THREAD_READ && thread->read_state <= PYU_THREAD_CARRIED;
}

/* Whether it holds its GIL, or was the last to. */
static inline bool pyu_is_last_holder(const pyu_thread_table *table,
                                      const pyu_sampled_thread *thread) {
    return table->list.interpreters.items[thread->interpreter].gil.last_holder ==
           thread->state.address;
}

#endif
