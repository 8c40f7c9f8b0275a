/* The kernel's view of the threads of a process that the direct reader has opened. */
#ifndef PYU_MEMORY_TASK_H
#define PYU_MEMORY_TASK_H

#include "pyunwind.h"

typedef struct pyu_task {
    uint64_t parent, tracer; /* process and thread ids; 0 for none */
    uint64_t process;
    uint64_t own_id;        /* in its own PID namespace */
    bool held;              /* it is stopped, and runs only when its tracer says so */
    bool stop_pending;      /* a SIGSTOP waits for this very thread */
    bool interrupt_blocked; /* a SIGINT waits for the process, and this thread blocks it */
} pyu_task;

uint64_t pyu_process_id(const pyu_process *process);

/* False if the thread has exited. */
bool pyu_task_inspect(uint64_t pid, uint64_t tid, pyu_task *task);
/* A live, traced thread: the main one if possible, and 0 if there is none. */
uint64_t pyu_task_choose(uint64_t pid);
/* Our id for the thread that calls itself `tid` in its own PID namespace; 0 if there is none. */
uint64_t pyu_task_find(uint64_t pid, uint64_t tid);
/* Whether the thread runs or is ready to; for a held one, whether it was in no call that waits. */
bool pyu_task_is_on_cpu(uint64_t pid, uint64_t tid);
/* Keeps the calling thread off the processor that this thread last ran on, if there is another. */
void pyu_task_keep_clear_of(uint64_t pid, uint64_t tid);
/* Sends SIGSTOP to one thread. */
bool pyu_task_stop(uint64_t pid, uint64_t tid);

#endif
