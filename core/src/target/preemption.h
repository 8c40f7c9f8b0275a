/* Holds one thread by running in its place, on its processor. That takes no signal and no ptrace.
 *
 * Nothing keeps the kernel from running the thread elsewhere meanwhile, so a hold is proved: the
 * thread was on no processor at the start, and has not been given one since. A thread that is
 * asleep passes the same proof, and needs no preempting. */
#ifndef PYU_TARGET_PREEMPTION_H
#define PYU_TARGET_PREEMPTION_H

#include "target/hold.h"
#include "target/processor.h"
#include "target/thread_files.h"

/* What the holds of one tick have met. Times are of pyu_now(). */
typedef struct pyu_preemption_log {
    uint64_t arrived_at;      /* when we first shared a processor with a held thread, or 0 */
    unsigned moves;           /* between processors, until then */
    uint64_t preempted_since; /* when we first took one from a thread that wanted it, or 0 */
    int processor;            /* of the last thread that could be followed, or -1 */
    bool saw_debugger_stop;
} pyu_preemption_log;

typedef struct pyu_preemption {
    pyu_hold hold;
    pyu_thread_files files;
    bool may_move;
    uint64_t here_since;
    pyu_preemption_log log;
} pyu_preemption;

/* The arguments are as for pyu_thread_files_open. */
pyu_preemption pyu_preemption_open(const char *proc, uint64_t pid);
void pyu_preemption_close(pyu_preemption *preemption);
/* Starts a new log. Unless `may_move`, a thread that runs on another processor is refused. */
void pyu_preemption_begin(pyu_preemption *preemption, bool may_move, uint64_t now);

#endif
