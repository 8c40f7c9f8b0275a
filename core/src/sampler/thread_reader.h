/* Copies the memory that threads' stacks lie in, and walks the copies. */
#ifndef PYU_SAMPLER_THREAD_READER_H
#define PYU_SAMPLER_THREAD_READER_H

#include "sampler/change_detector.h"
#include "sampler/filter.h"
#include "unwind/running_unwinder.h"

/* What the target does while it is read. */
typedef enum pyu_access {
    PYU_ACCESS_RUNNING,
    PYU_ACCESS_HELD,     /* the threads that are read stand still, unless the hold breaks */
    PYU_ACCESS_ALL_HELD, /* so does all else that runs Python, so memory is cached */
    PYU_ACCESS_STOPPED,  /* only then may the reader call the debugger */
} pyu_access;

typedef struct pyu_thread_reader {
    pyu_object_reader *objects;
    pyu_code_cache *codes;
    pyu_thread_table *table;
    const pyu_filter *filter;
    pyu_walker walker;
    pyu_running_unwinder unwinder;

    pyu_access access;
    const pyu_target *debugger; /* the target as given, for use at a stop */
    pyu_target detached;        /* and without the debugger's callbacks */
    uint64_t deadline;          /* past it, reading while held fails with PYU_CANCELLED */
    pyu_change_detector detector;
    pyu_runtime_changes changes; /* since each was last acted on */
    PYU_ARRAY(pyu_read_plan *) batch;
    pyu_ranges ranges;
    pyu_stack spare;

    bool has_greenlets;
    uint64_t walks, next_greenlet_look;
} pyu_thread_reader;

/* How a fresh stack relates to the thread's last one. */
typedef struct pyu_read_result {
    pyu_doubts doubts;
    size_t same_frames; /* the outermost ones; 0 if the last stack had a fault */
    bool is_unchanged;
} pyu_read_result;

/* The reader must not move afterwards, and the other three must outlive it. */
void pyu_thread_reader_init(pyu_thread_reader *reader, pyu_walker walker, pyu_thread_table *table,
                            const pyu_filter *filter);
void pyu_thread_reader_free(pyu_thread_reader *reader);
void pyu_thread_reader_set_access(pyu_thread_reader *reader, pyu_access access);
/* Lists the threads again if they may have changed. */
bool pyu_thread_reader_relist(pyu_thread_reader *reader, pyu_error *error);

/* In the rest, only a fatal error fails. A stack that cannot be read gets a fault. */

/* Adds the thread to the next copy. */
bool pyu_thread_reader_queue(pyu_thread_reader *reader, pyu_sampled_thread *thread,
                             pyu_error *error);
/* Copies the queued threads and then the runtime's words, in one vectored read. If those words show
 * no move of the GIL since the copy before, only its holder can have run in between. */
bool pyu_thread_reader_copy(pyu_thread_reader *reader, bool checks_code, pyu_error *error);
/* Whether the copies since the last call saw the GIL move. If so, carried stacks become due. */
bool pyu_thread_reader_take_gil_move(pyu_thread_reader *reader);
/* Copies the thread once more and walks it into `stack`, leaving its last read alone. */
bool pyu_thread_reader_read_again(pyu_thread_reader *reader, pyu_sampled_thread *thread,
                                  bool checks_code, pyu_stack *stack, pyu_doubts *doubts,
                                  pyu_error *error);
/* Makes the thread's copy its last read, and leaves it PYU_THREAD_READ or PYU_THREAD_MISSING. */
bool pyu_thread_reader_read(pyu_thread_reader *reader, pyu_sampled_thread *thread,
                            pyu_read_result *result, pyu_error *error);
/* A moment that the mode cannot judge is rejected, like a stack that cannot be read. */
bool pyu_thread_reader_apply_mode(pyu_thread_reader *reader, pyu_sampled_thread *thread,
                                  bool *skips, pyu_error *error);

#endif
