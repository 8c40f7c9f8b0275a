/* Reads a running target so that every stack is one that its thread really had.
 *
 * A stack is exact if it was read while the thread that could change it was held, or while the GIL
 * stayed with another thread. A read of a running thread can stand in for that only by showing a
 * stack that an exact read has shown before. */
#ifndef PYU_SAMPLER_EXACT_READER_H
#define PYU_SAMPLER_EXACT_READER_H

#include "sampler/collector.h"
#include "sampler/task_stacks.h"
#include "sampler/thread_reader.h"

typedef struct pyu_exact_reader {
    pyu_thread_reader *reader;
    pyu_thread_table *table;
    const pyu_recorder *recorder;
    pyu_task_stacks *tasks;

    PYU_ARRAY(pyu_sampled_thread *) chosen; /* for the read in hand */
    pyu_stack again;
    uint64_t last_held;  /* the OS thread that a hold was last tried on, or 0 */
    bool gil_was_moving; /* in the last tick */
} pyu_exact_reader;

static inline pyu_exact_reader pyu_exact_reader_open(pyu_thread_reader *reader,
                                                     const pyu_recorder *recorder,
                                                     pyu_task_stacks *tasks) {
    return (pyu_exact_reader){
        .reader = reader, .table = reader->table, .recorder = recorder, .tasks = tasks};
}

/* Reads the threads that are due, and the tasks if they are wanted. Only a fatal error fails. */
bool pyu_read_exactly(pyu_exact_reader *exact, const pyu_exact_ways *ways,
                      pyu_exact_outcome *outcome, pyu_error *error);
void pyu_exact_reader_free(pyu_exact_reader *exact);

#endif
