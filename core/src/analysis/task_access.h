/* The readers of objects/, under one limit of work for the whole task graph. */
#ifndef PYU_ANALYSIS_TASK_ACCESS_H
#define PYU_ANALYSIS_TASK_ACCESS_H

#include "analysis/task_finders.h"

typedef PYU_ARRAY(uint64_t) pyu_addresses;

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

#endif
