/* Samples that have native frames among their Python frames. */
#ifndef PYU_SAMPLER_NATIVE_MERGER_H
#define PYU_SAMPLER_NATIVE_MERGER_H

#include "profile/profile.h"
#include "unwind/walker.h"

typedef struct pyu_native_merger {
    pyu_unwind unwind; /* NULL for a profile of Python frames alone */
    void *context;
    PYU_ARRAY(uint64_t) anchors;
    PYU_ARRAY(pyu_merged_frame) merged;
} pyu_native_merger;

/* Unwinds `runner`, the stopped thread that runs `stack`, and finds the node of the merged stack.
 * `gc_depth` is as in pyu_sampled_thread. */
bool pyu_native_merger_node(pyu_native_merger *merger, pyu_profile *profile,
                            const pyu_thread_state *runner, const pyu_stack *stack, size_t gc_depth,
                            uint32_t *node, pyu_error *error);
void pyu_native_merger_free(pyu_native_merger *merger);

#endif
