/* Reading one thread within a tick, and confirming what is in doubt. Only the collector uses it. */
#ifndef PYU_SAMPLER_THREAD_READER_H
#define PYU_SAMPLER_THREAD_READER_H

#include "sampler/call_history.h"
#include "sampler/change_detector.h"
#include "sampler/collector.h"
#include "sampler/filter.h"
#include "sampler/task_stacks.h"
#include "sampler/thread_table.h"
#include "unwind/running_unwinder.h"

struct pyu_collector {
    pyu_object_reader objects;
    pyu_code_cache codes;
    pyu_walker walker;
    pyu_running_unwinder unwinder;
    pyu_thread_table table;
    pyu_change_detector detector;
    pyu_call_history calls;
    pyu_filter filter;
    pyu_task_stacks tasks;
    PYU_ARRAY(pyu_read_plan *) due;
    pyu_ranges ranges;
    pyu_stack fresh, again;

    bool stopped, lists_changed, gil_moved;
    bool has_greenlets;
    bool code_unchecked; /* some may have been freed since the cache last heard */
    uint64_t ticks, next_greenlet_look;
};

/* One vectored read of the due read plans and then the watch, which so vouches for all before it.
 */
bool pyu_copy_due(pyu_collector *collector, bool checks_code, pyu_error *error);
/* Leaves the verdict in the thread's stack. `is_quiet` says that it cannot be running Python. */
bool pyu_read_tracked(pyu_collector *collector, pyu_sampled_thread *thread, bool is_quiet,
                      pyu_error *error);
/* A moment that cannot be judged is rejected, like a stack that cannot be read. */
bool pyu_apply_mode(pyu_collector *collector, pyu_sampled_thread *thread, bool *skips,
                    pyu_error *error);

#endif
