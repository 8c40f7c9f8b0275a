/* Samples that have native frames among their Python frames. */
#ifndef PYU_SAMPLING_MIXER_H
#define PYU_SAMPLING_MIXER_H

#include "profiles/profile.h"
#include "stacks/walker.h"

/* Set the first two members and zero the rest. */
typedef struct pyu_mixer {
    pyu_unwind unwind; /* NULL for a profile of Python frames alone */
    void *context;
    PYU_ARRAY(uint64_t) anchors;
    PYU_ARRAY(pyu_merged_frame) merged;
} pyu_mixer;

/* Unwinds `host`, the stopped thread that runs `stack`, and finds the node of the merged stack.
 * `gc_depth` is as in pyu_tracked. */
bool pyu_mixer_node(pyu_mixer *mixer, pyu_profile *profile, const pyu_thread_state *host,
                    const pyu_stack *stack, size_t gc_depth, uint32_t *node, pyu_error *error);
void pyu_mixer_free(pyu_mixer *mixer);

#endif
