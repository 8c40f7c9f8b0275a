/* Finds the objects that may be greenlets. Nothing lists them, so the heap is searched for their
 * classes' addresses. Unlike a walk of the garbage collector's lists, that reads memory in order,
 * and works amid a collection, in a free-threaded build and while the target runs. */
#ifndef PYU_ANALYSIS_GREENLET_SEARCH_H
#define PYU_ANALYSIS_GREENLET_SEARCH_H

#include "analysis/greenlet_library.h"
#include "analysis/task_access.h"

/* Gives the candidates in ascending order, some of them twice. `earlier` may be NULL. A failure
 * that is not fatal leaves those that were found. The caller frees the items either way. */
bool pyu_find_greenlet_candidates(pyu_greenlet_library *library, const pyu_greenlet_search *earlier,
                                  pyu_addresses *candidates, pyu_error *error);

#endif
