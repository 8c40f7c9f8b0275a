/* Getting a running target to stop, in a way that its debugger reports.
 *
 * A request is a SIGSTOP to one thread, so that the kernel can tell whether it is still pending.
 * Debuggers stop threads with the same signal and may take ours for their own, so a request is
 * watched, and repeated if it vanishes. */
#ifndef PYU_SAMPLER_STOPPER_H
#define PYU_SAMPLER_STOPPER_H

#include "pyunwind.h"

typedef struct pyu_stopper {
    uint64_t pid;                        /* 0 without the direct reader */
    void (*request_stop)(void *context); /* for when there is no thread to signal */
    void *context;

    uint64_t tid;      /* the thread that is watched and signalled */
    bool unanswered;   /* a request was made, and the debugger has not reported it */
    bool seemed_lost;  /* at the last check */
    unsigned misses;   /* requests in a row that found no thread to signal */
    uint64_t check_at; /* when an unanswered request is next checked */
} pyu_stopper;

typedef struct pyu_sighting {
    bool running; /* assumed, without the direct reader */
    bool interrupt_blocked;
} pyu_sighting;

pyu_sighting pyu_stopper_look(pyu_stopper *stopper);
/* Works toward a stop, and returns the time at which to call it again. */
uint64_t pyu_stopper_pursue(pyu_stopper *stopper, uint64_t now);
/* Makes a request at once, even if the target is stopped. */
void pyu_stopper_request(pyu_stopper *stopper, uint64_t now);
/* The debugger has reported a stop; `answered` if it looks like a requested one. */
void pyu_stopper_stopped(pyu_stopper *stopper, bool answered);

#endif
