/* The few words of the runtime that tell what may have changed between two reads. */
#ifndef PYU_SAMPLER_CHANGE_DETECTOR_H
#define PYU_SAMPLER_CHANGE_DETECTOR_H

#include "target/read_plan.h"
#include "unwind/thread_list.h"

typedef struct pyu_runtime_changes {
    bool lists_changed;
    bool gil_moved; /* or nothing can be concluded from the GIL */
    bool code_may_be_freed;
    uint32_t tlbc_generation;
} pyu_runtime_changes;

/* A zeroed one has seen nothing. */
typedef struct pyu_change_detector {
    pyu_read_plan plan; /* refresh it after the stacks, in the same call */
    uint64_t code_generation;
} pyu_change_detector;

/* Compares the refreshed plan with `list`, whose GIL and collector states it brings up to date. It
 * adds to `changes`, and clears none of them. */
bool pyu_change_detector_check(pyu_change_detector *detector, pyu_object_reader *objects,
                               uint64_t runtime, pyu_thread_list *list,
                               pyu_runtime_changes *changes, pyu_error *error);

#endif
