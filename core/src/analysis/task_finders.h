/* Each library's tasks have a finder, which adds those of one interpreter to the graph. */
#ifndef PYU_ANALYSIS_TASK_FINDERS_H
#define PYU_ANALYSIS_TASK_FINDERS_H

#include "analysis/task_graph.h"

/* Its failure becomes the reason why tasks of its kind may be missing, and those that it had added
 * stay. So a finder that cannot read its library just fails, with PYU_UNSUPPORTED. */
typedef bool pyu_task_finder(pyu_task_graph *graph, const pyu_thread_list *list, size_t interpreter,
                             pyu_error *error);

pyu_task_finder pyu_read_asyncio_tasks, pyu_read_trio_tasks, pyu_read_greenlets;

/* ---- For every finder ---- */

static inline void pyu_task_note_library(pyu_task_graph *graph) {
    graph->loaded_kinds |= UINT64_C(1) << graph->kind;
}

/* Appends a task without a name or a problem, unless the graph has one at that address. */
bool pyu_task_add(pyu_task_graph *graph, pyu_task_node task, pyu_error *error);
/* Lets a search go on after a part of it has failed, and notes that tasks may be missing. */
bool pyu_task_continue_after(pyu_task_graph *graph, bool ok, const pyu_error *error);
/* The same where no task is missing, but what one waits for may be. */
bool pyu_task_continue_without_waits(pyu_task_graph *graph, bool ok, const pyu_error *error);
/* Turns a failure into the task's own problem. Only a fatal error fails. */
bool pyu_task_record_problem(pyu_task_graph *graph, pyu_task_node *task, const char *preface,
                             pyu_error *error);

typedef struct pyu_generator_frame {
    pyu_raw_frame frame; /* its address is 0 if it has finished, and all that is set if it runs */
    bool is_running;
    int8_t state; /* the generator's, from 3.11 */
} pyu_generator_frame;

/* Whether an object of this type is a generator of any of the three kinds. */
bool pyu_task_is_generator(pyu_task_graph *graph, uint64_t object, const pyu_type *type, bool *is,
                           pyu_error *error);
bool pyu_locate_generator_frame(pyu_task_graph *graph, uint64_t generator,
                                pyu_generator_frame *found, pyu_error *error);
/* Keeps the frames that it had read when it fails. Fails with PYU_UNSUPPORTED where the chain goes
 * on in something that has no Python frame. */
bool pyu_read_await_chain(pyu_task_graph *graph, pyu_task_node *task, uint64_t coroutine,
                          pyu_error *error);

/* ---- The steps of asyncio's finder. Each keeps what it had read when it fails. ---- */

bool pyu_find_task_classes(pyu_task_graph *graph, uint64_t interpreter, pyu_error *error);
bool pyu_find_tasks(pyu_task_graph *graph, const pyu_thread_list *list, size_t interpreter,
                    pyu_error *error);
bool pyu_find_task_thread(pyu_task_graph *graph, const pyu_thread_list *list, uint32_t task,
                          pyu_error *error);
/* These two fill the graph's `parents`, which pyu_read_awaiters uses. */
bool pyu_find_racers(pyu_task_graph *graph, uint32_t task, pyu_error *error);
bool pyu_find_anyio_parents(pyu_task_graph *graph, uint64_t interpreter, pyu_error *error);
bool pyu_read_awaiters(pyu_task_graph *graph, uint32_t task, pyu_error *error);

#endif
