/* The locks that asyncio's tasks wait for, and the cycles of their waits. These steps need the
 * graph's traits and the frames of running tasks. Only a fatal error fails them. */
#ifndef PYU_ANALYSIS_TASK_WAITS_H
#define PYU_ANALYSIS_TASK_WAITS_H

#include "analysis/task_access.h"

/* `waits` has an item for each task. This fills them all, but for their cycles. */
bool pyu_read_lock_waits(pyu_task_graph *graph, const pyu_thread_list *list, pyu_task_wait *waits,
                         pyu_error *error);
bool pyu_find_task_cycles(pyu_task_graph *graph, const pyu_thread_list *list, pyu_task_wait *waits,
                          pyu_error *error);

/* Adds to `touched` the tasks, futures and other objects that the timers and the scheduled calls
 * of a task's loop can act on. It fails if some of those could not be read. */
bool pyu_read_scheduled_calls(pyu_task_graph *graph, const pyu_thread_list *list, uint32_t task,
                              pyu_map *touched, pyu_error *error);

#endif
