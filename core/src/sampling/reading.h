/* Reading one thread within a tick, and confirming what is in doubt. Only the ticker uses it. */
#ifndef PYU_SAMPLING_READING_H
#define PYU_SAMPLING_READING_H

#include "sampling/calls.h"
#include "sampling/filter.h"
#include "sampling/roster.h"
#include "sampling/task_stacks.h"
#include "sampling/ticker.h"
#include "sampling/watch.h"
#include "stacks/running.h"

struct pyu_ticker {
    pyu_heap heap;
    pyu_sites sites;
    pyu_walker walker;
    pyu_deriver deriver;
    pyu_roster roster;
    pyu_watch watch;
    pyu_calls calls;
    pyu_filter filter;
    pyu_task_stacks tasks;
    PYU_ARRAY(pyu_capture *) due;
    pyu_ranges ranges;
    pyu_stack fresh, again;

    bool stopped, lists_changed, gil_moved;
    bool has_greenlets;
    bool code_unchecked; /* some may have been freed since the cache last heard */
    uint64_t ticks, next_greenlet_look;
};

/* One vectored read of the due captures and then the watch, which so vouches for all before it. */
bool pyu_copy_due(pyu_ticker *ticker, bool checks_code, pyu_error *error);
/* Leaves the verdict in the thread's stack. `is_quiet` says that it cannot be running Python. */
bool pyu_read_tracked(pyu_ticker *ticker, pyu_tracked *thread, bool is_quiet, pyu_error *error);
/* A moment that cannot be judged is rejected, like a stack that cannot be read. */
bool pyu_apply_mode(pyu_ticker *ticker, pyu_tracked *thread, bool *skips, pyu_error *error);

#endif
