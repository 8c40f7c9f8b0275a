/* The readers of objects/, under one limit of work for the whole task graph. */
#ifndef PYU_ANALYSIS_TASK_ACCESS_H
#define PYU_ANALYSIS_TASK_ACCESS_H

#include "analysis/task_finders.h"

typedef PYU_ARRAY(uint64_t) pyu_addresses;

typedef enum pyu_future_state { PYU_FUTURE_PENDING, PYU_FUTURE_CANCELLED } pyu_future_state;

bool pyu_task_check_work(const pyu_task_graph *graph, uint64_t object, pyu_error *error);
bool pyu_task_word(pyu_task_graph *graph, uint64_t object, int32_t offset, uint64_t *word,
                   const char *what, pyu_error *error);
/* Whether the object is of this class, which may be 0, or of a subclass. */
bool pyu_task_is_a(pyu_task_graph *graph, uint64_t object, uint64_t class, bool *is,
                   pyu_error *error);
/* These append the members of a container, whose address may be 0. */
bool pyu_task_set_members(pyu_task_graph *graph, uint64_t object, pyu_addresses *members,
                          pyu_error *error);
bool pyu_task_sequence_members(pyu_task_graph *graph, uint64_t object, pyu_addresses *members,
                               pyu_error *error);

/* A future's state, or a member of a future or a task that lies after it. */
bool pyu_task_field(pyu_task_graph *graph, uint64_t future, int32_t offset, uint64_t *word,
                    pyu_error *error);
bool pyu_task_is_none(pyu_task_graph *graph, uint64_t object, bool *is, pyu_error *error);
/* In the object's slots or its dict. `*value` is 0 if it is absent, or if the object is 0. */
bool pyu_task_attribute(pyu_task_graph *graph, uint64_t object, const char *name, uint64_t *value,
                        pyu_error *error);
/* `*value` is 0 if the frame has no such variable, or it is unbound. */
bool pyu_task_variable(pyu_task_graph *graph, uint64_t frame, const char *name, uint64_t *value,
                       pyu_error *error);
/* Whether the frame's path ends in `file`, and its function, without any class, is `function`. */
bool pyu_task_frame_runs(const pyu_task_graph *graph, const pyu_frame *frame, const char *file,
                         const char *function);

static inline bool pyu_task_fail_unknown(pyu_error *error, const char *library, const char *lack) {
    return PYU_FAIL(error, PYU_UNSUPPORTED, 0,
                    "the layout of this release of %s is not known: %s was not found", library,
                    lack);
}

#endif
