/* The few words of the runtime that tell what may have changed between two reads. */
#ifndef PYU_SAMPLING_WATCH_H
#define PYU_SAMPLING_WATCH_H

#include "memory/capture.h"
#include "stacks/threads.h"

typedef struct pyu_news {
    bool lists_changed;
    bool gil_moved; /* or nothing can be concluded from the GIL */
    bool code_may_be_freed;
    uint32_t tlbc_generation;
} pyu_news;

/* A zeroed one has seen nothing. */
typedef struct pyu_watch {
    pyu_capture capture; /* refresh it after the stacks, in the same call */
    uint64_t code_generation;
} pyu_watch;

/* Compares the refreshed capture with `list`, whose GIL and collector states it brings up to date.
 */
bool pyu_watch_check(pyu_watch *watch, pyu_heap *heap, uint64_t runtime, pyu_thread_list *list,
                     pyu_news *news, pyu_error *error);

#endif
