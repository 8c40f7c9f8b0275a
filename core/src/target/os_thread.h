/* The kernel's view of the threads of a process on this host. */
#ifndef PYU_TARGET_OS_THREAD_H
#define PYU_TARGET_OS_THREAD_H

#include "base/map.h"

typedef struct pyu_os_thread {
    uint64_t parent, tracer; /* process and thread ids; 0 for none */
    uint64_t process;
    uint64_t siblings;      /* all threads of the process, and a main one that has exited */
    uint64_t own_id;        /* in its own PID namespace */
    bool has_memory;        /* an exiting thread loses it before it becomes a zombie */
    bool held;              /* it is stopped, and runs only when its tracer says so */
    bool stop_pending;      /* a SIGSTOP waits for this very thread */
    bool interrupt_blocked; /* a SIGINT waits for the process, and this thread blocks it */
} pyu_os_thread;

/* False if the thread has exited. */
bool pyu_os_thread_inspect(uint64_t pid, uint64_t tid, pyu_os_thread *thread);
/* A live, traced thread: the main one if possible, and 0 if there is none. */
uint64_t pyu_os_thread_choose(uint64_t pid);
/* A thread through which the process's memory can be read; 0 once it has exited. */
uint64_t pyu_os_thread_with_memory(uint64_t pid);
/* Sets errno if it is false. */
bool pyu_os_thread_exists(uint64_t pid, uint64_t tid);
/* Ids of threads that exist, by the ids that they have in their own PID namespace. */
typedef struct pyu_os_thread_index {
    pyu_map by_own_id, indexed;
} pyu_os_thread_index;

/* Our id for the thread that calls itself `own_id`; 0 if there is none. `index` starts zeroed. */
uint64_t pyu_os_thread_find(pyu_os_thread_index *index, uint64_t pid, uint64_t own_id);

typedef enum pyu_activity {
    PYU_ACTIVITY_UNKNOWN,   /* the kernel would not say */
    PYU_ACTIVITY_RUNNING,   /* on a processor, or ready for one */
    PYU_ACTIVITY_USER_CODE, /* off the processor, in no system call: stopped, or in a page fault */
    PYU_ACTIVITY_CALL,      /* in a system call that may work or wait, such as read */
    PYU_ACTIVITY_WAIT,      /* in one that only waits, or exited */
} pyu_activity;

pyu_activity pyu_os_thread_activity(uint64_t pid, uint64_t tid);
/* Sends SIGSTOP to one thread. */
bool pyu_os_thread_stop(uint64_t pid, uint64_t tid);

#endif
