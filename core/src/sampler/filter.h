/* Which threads, and which of their moments, a profile is about. */
#ifndef PYU_SAMPLER_FILTER_H
#define PYU_SAMPLER_FILTER_H

#include "sampler/thread_table.h"

typedef struct pyu_filter {
    pyu_mode mode;
    PYU_ARRAY(pyu_thread_id) threads;
} pyu_filter;

/* Refuses a mode that this target cannot tell. */
bool pyu_filter_start(pyu_filter *filter, const pyu_sampler_options *options,
                      pyu_thread_table *table, pyu_error *error);
bool pyu_filter_takes_thread(const pyu_filter *filter, const pyu_thread_state *thread);
/* Notes what a stop would hide. Call it while the target still runs. */
bool pyu_filter_before_stop(const pyu_filter *filter, pyu_thread_table *table, pyu_error *error);
/* Whether the thread counts at the moment of its last read. The walker must have its read plan. */
bool pyu_filter_takes_moment(const pyu_filter *filter, pyu_thread_table *table, pyu_walker *walker,
                             pyu_sampled_thread *thread, bool stopped, bool *takes,
                             pyu_error *error);

#endif
