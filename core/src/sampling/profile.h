/* Building a profile. */
#ifndef PYU_SAMPLING_PROFILE_H
#define PYU_SAMPLING_PROFILE_H

#include "base/interner.h"

/* A zeroed one, from calloc, is empty. */
struct pyu_profile {
    pyu_interner interner;
    PYU_ARRAY(pyu_node) nodes;
    PYU_ARRAY(pyu_profile_thread) threads;
    PYU_ARRAY(pyu_count) counts;
    pyu_map node_index, count_index;
    pyu_catalog catalog;
    pyu_profile_view view;
};

/* The node for a call of `location` from `parent`, which is PYU_NONE for an outermost frame. */
bool pyu_profile_node(pyu_profile *profile, uint32_t parent, uint32_t location, uint32_t *node,
                      pyu_error *error);
bool pyu_profile_count(pyu_profile *profile, pyu_count count, pyu_error *error);
/* Fills the view. Nothing may be added afterwards. */
void pyu_profile_seal(pyu_profile *profile);

#endif
