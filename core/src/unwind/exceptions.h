/* The exception that a thread is raising or handling. */
#ifndef PYU_UNWIND_EXCEPTIONS_H
#define PYU_UNWIND_EXCEPTIONS_H

#include "unwind/walker.h"

/* The exception of the innermost `except` block, in a generator or outside it; 0 if there is none.
 */
bool pyu_find_handled_exception(pyu_walker *walker, const pyu_thread_state *thread,
                                uint64_t *exception, pyu_error *error);

#endif
