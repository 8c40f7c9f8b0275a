/* One stop of some threads of a process. All but the last function are for one and the same thread,
 * which must then exit: only that detaches a thread which has died or has not stopped yet. */
#ifndef PYU_SHELL_SEIZURE_H
#define PYU_SHELL_SEIZURE_H

#include "base/array.h"
#include "base/map.h"
#include "target/thread_files.h"

typedef enum pyu_grip {
    PYU_GRIP_INTERRUPTED, /* it will stop before it runs another instruction of its own */
    PYU_GRIP_STOPPED,
    PYU_GRIP_WATCHED, /* it cannot be traced, and was asleep */
    PYU_GRIP_GONE,
} pyu_grip;

typedef struct pyu_seized_thread {
    uint64_t tid;
    pyu_grip grip;
    int signal;     /* that it was about to take when it stopped, or 0 */
    uint64_t turns; /* on a processor, if it is watched */
} pyu_seized_thread;

/* Set the first two members, and zero the rest. */
typedef struct pyu_seizure {
    pyu_thread_files files;
    bool needs_registers;
    uint64_t rival; /* another tracer, which is not worth waiting for */
    PYU_ARRAY(pyu_seized_thread) threads;
    pyu_map known;
} pyu_seizure;

/* These are false if a thread runs and cannot be traced. `first` may be 0. */
bool pyu_seize_thread(pyu_seizure *seizure, uint64_t tid);
bool pyu_seize_process(pyu_seizure *seizure, uint64_t first);
/* Lets go and frees the seizure's memory. False if a watched thread has run. */
bool pyu_seizure_release(pyu_seizure *seizure);

/* An exec waits for its tracer to reap the threads that it kills, while the tracer's next seize
 * waits for the exec. Another thread calls this to undo that. */
void pyu_reap_traced_threads(uint64_t pid);

#endif
