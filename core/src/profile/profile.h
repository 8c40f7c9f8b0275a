/* Building a profile. */
#ifndef PYU_PROFILE_PROFILE_H
#define PYU_PROFILE_PROFILE_H

#include "base/interner.h"
#include "profile/timeline.h"

/* A thread's latest run, which is in neither the counts nor the timeline yet. */
typedef struct pyu_open_run {
    pyu_run run;
    uint64_t tick; /* for the builder: when it last grew */
} pyu_open_run;

struct pyu_profile {
    pyu_interner interner;
    PYU_ARRAY(pyu_node) nodes;
    PYU_ARRAY(pyu_profile_thread) threads;
    PYU_ARRAY(pyu_open_run) open_runs; /* by thread */
    PYU_ARRAY(pyu_count) counts;
    pyu_map node_index, count_index;
    pyu_timeline timeline;
    uint64_t omitted_tasks, omitted_task_kinds;
    pyu_error task_problem; /* the first, of a release whose layout is not known */
    pyu_catalog catalog;
    pyu_profile_view view;
};

bool pyu_profile_create(pyu_profile **profile, pyu_error *error);
bool pyu_profile_add_thread(pyu_profile *profile, pyu_profile_thread thread, uint32_t *index,
                            pyu_error *error);
/* The node for a call of `location` from `parent`, which is PYU_NONE for an outermost frame. */
bool pyu_profile_node(pyu_profile *profile, uint32_t parent, uint32_t location, uint32_t *node,
                      pyu_error *error);
bool pyu_profile_close_run(pyu_profile *profile, uint32_t thread, pyu_error *error);

/* `follows` says that no gap lies between the thread's last sample and this one. */
static inline bool pyu_profile_add_sample(pyu_profile *profile, uint32_t thread, uint32_t node,
                                          uint64_t nanoseconds, bool follows, pyu_error *error) {
    pyu_run *run = &profile->open_runs.items[thread].run;
    if (!follows || node != run->node || !run->samples) {
        if (!pyu_profile_close_run(profile, thread, error))
            return false;
        *run = (pyu_run){.thread = thread, .node = node, .first = nanoseconds};
    }
    run->samples++;
    run->last = nanoseconds;
    return true;
}

/* Fills the view. Nothing may be added afterwards. */
bool pyu_profile_seal(pyu_profile *profile, pyu_error *error);

#endif
