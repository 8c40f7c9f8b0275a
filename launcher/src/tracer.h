/* Stops the threads of a process with ptrace, for moments only.
 *
 * Between stops nothing is attached. No signal is sent and nothing is written, so if this process
 * dies at any point, the kernel lets the threads go as they were. A thread that cannot be traced
 * will do if it provably sleeps throughout.
 *
 * The parent of the process must not call wait() for it during a stop, or it takes the tracer's
 * events. Use each tracer from one thread at a time. */
#ifndef PYU_SHELL_TRACER_H
#define PYU_SHELL_TRACER_H

#include "pyunwind.h"
#include "thread_copy.h"

typedef struct pyu_tracer pyu_tracer;

/* It stops nothing yet, and belongs to the program that the process runs just now. */
PYU_API bool pyu_tracer_create(uint64_t pid, pyu_tracer **tracer, pyu_error *error);
PYU_API void pyu_tracer_destroy(pyu_tracer *tracer);
PYU_API pyu_stops *pyu_tracer_stops(pyu_tracer *tracer);
/* Whether the program has exited or called exec. Any thread may ask. */
PYU_API bool pyu_tracer_has_ended(const pyu_tracer *tracer);
/* For the work of a hold: the thread that is stopped, UINT64_MAX for all, or 0 for none. */
PYU_API uint64_t pyu_tracer_held(const pyu_tracer *tracer);

/* From now on, each stop of the whole process copies its threads. */
PYU_API void pyu_tracer_copy_threads(pyu_tracer *tracer);
/* Valid until the next stop. NULL if the thread was not copied at the last one. */
PYU_API const pyu_thread_copy *pyu_tracer_copy_of(const pyu_tracer *tracer, uint64_t tid);
const pyu_thread_copy *pyu_tracer_copy_of_pthread(const pyu_tracer *tracer, uint64_t pthread);
/* The thread's TLS register, or an address a little past it; 0 if unknown. It may take a stop. */
PYU_API uint64_t pyu_tracer_thread_pointer(pyu_tracer *tracer, uint64_t tid);

/* Waits until no tracer holds a thread, and keeps it so: for this process to suspend itself. */
PYU_API void pyu_tracers_lock(void);
PYU_API void pyu_tracers_unlock(void);

#endif
