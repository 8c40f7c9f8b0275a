/* Getting a running target to stop, in a way that its debugger reports.
 *
 * A request is a SIGSTOP to one thread, so that the kernel can tell whether it is still pending.
 * Debuggers stop threads with the same signal and may take ours for their own, so a request is
 * watched, and repeated if it vanishes. */
#ifndef PYU_TARGET_STOP_REQUEST_H
#define PYU_TARGET_STOP_REQUEST_H

#include "pyunwind.h"

typedef struct pyu_stop_request {
    uint64_t pid;                        /* 0 unless the target is on this host */
    void (*request_stop)(void *context); /* for when there is no thread to signal */
    void *context;

    uint64_t tid;      /* the thread that is watched and signalled */
    bool unanswered;   /* a request was made, and the debugger has not reported it */
    bool seemed_lost;  /* at the last check */
    unsigned misses;   /* requests in a row that found no thread to signal */
    uint64_t check_at; /* when an unanswered request is next checked */
} pyu_stop_request;

typedef struct pyu_process_state {
    bool running; /* assumed of a target on another host */
    bool interrupt_blocked;
    uint64_t threads; /* that have not exited; 0 if unknown */
} pyu_process_state;

pyu_process_state pyu_stop_request_look(pyu_stop_request *request);
/* Chooses the thread for the next request, unless one is under way. 0 is the main thread. */
void pyu_stop_request_aim(pyu_stop_request *request, uint64_t tid);
/* Works toward a stop, and returns the time at which to call it again. */
uint64_t pyu_stop_request_pursue(pyu_stop_request *request, uint64_t now);
/* Makes a request at once, even if the target is stopped. */
void pyu_stop_request_send(pyu_stop_request *request, uint64_t now);
/* The debugger has reported a stop; `answered` if it looks like a requested one. */
void pyu_stop_request_stopped(pyu_stop_request *request, bool answered);

#endif
