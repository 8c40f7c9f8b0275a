/* The one way in which the sampler keeps the target still while it reads. */
#ifndef PYU_TARGET_HOLD_H
#define PYU_TARGET_HOLD_H

#include <stdint.h>

typedef enum pyu_hold_result {
    PYU_HOLD_KEPT,    /* the work ran, and the thread stood still throughout */
    PYU_HOLD_BROKEN,  /* the thread got away, before the work or during it; try again */
    PYU_HOLD_REFUSED, /* the thread cannot be held in this way, and the work did not run */
} pyu_hold_result;

typedef void pyu_held_work(void *context);

/* An implementation has this as its first member. */
typedef struct pyu_hold {
    /* Holds the thread that this host calls `tid`, runs `work`, and lets go. It may hold more than
     * that thread, and may run the work on another thread than the caller's. A `tid` of 0 names no
     * thread in particular. */
    pyu_hold_result (*run)(struct pyu_hold *hold, uint64_t tid, pyu_held_work *work, void *context);
} pyu_hold;

#endif
