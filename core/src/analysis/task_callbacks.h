/* The callbacks that asyncio keeps on futures and timers, taken apart. */
#ifndef PYU_ANALYSIS_TASK_CALLBACKS_H
#define PYU_ANALYSIS_TASK_CALLBACKS_H

#include "analysis/task_access.h"

/* All 0 for an object that is none of a function, a method and a partial. */
typedef struct pyu_callback {
    uint64_t function;  /* a Python function, or 0 */
    uint64_t owner;     /* the object that a method is bound to, or 0 */
    uint64_t wrapped;   /* what a partial calls, or 0 */
    uint64_t arguments; /* a partial's tuple, or 0 */
} pyu_callback;

bool pyu_read_callback(pyu_task_graph *graph, uint64_t object, pyu_callback *callback,
                       pyu_error *error);
/* What a function's free variable holds; 0 if it has none of that name, or it is unbound. */
bool pyu_read_free_variable(pyu_task_graph *graph, uint64_t function, const char *name,
                            uint64_t *value, pyu_error *error);
/* Appends what all of them hold. */
bool pyu_read_closure(pyu_task_graph *graph, uint64_t function, pyu_addresses *values,
                      pyu_error *error);

#endif
