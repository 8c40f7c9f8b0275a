/* Ties each Python frame to the C call that runs it, by an address on the thread's C stack. */
#ifndef PYU_UNWIND_ANCHORS_H
#define PYU_UNWIND_ANCHORS_H

#include "unwind/walker.h"

typedef struct pyu_anchoring {
    uint64_t older;   /* 3.10, 3.11: the next C frame that the walk will reach */
    uint64_t current; /* and the one that it is in */
    size_t done;      /* frames that have their anchor */
    bool is_lost;
} pyu_anchoring;

static inline pyu_anchoring pyu_anchoring_open(const pyu_thread_state *thread) {
    return (pyu_anchoring){.older = thread->cframe};
}

/* Call it after the walk has taken each frame, hidden ones too. An anchor that cannot be read
 * stays 0, and costs the stack nothing. Only a fatal error fails. */
bool pyu_anchor_frame(pyu_anchoring *anchoring, pyu_walker *walker, const pyu_thread_state *thread,
                      const pyu_raw_frame *frame, pyu_stack *stack, pyu_error *error);
void pyu_anchor_end(const pyu_anchoring *anchoring, const pyu_layout *layout,
                    const pyu_thread_state *thread, pyu_stack *stack);

#endif
