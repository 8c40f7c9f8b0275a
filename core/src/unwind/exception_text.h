/* A thread's exception, as text. */
#ifndef PYU_UNWIND_EXCEPTION_TEXT_H
#define PYU_UNWIND_EXCEPTION_TEXT_H

#include "unwind/walker.h"

/* Fills the thread's three exception members. One that is being raised hides one being handled.
 * Only a fatal error fails. */
bool pyu_describe_exception(pyu_walker *walker, const pyu_thread_state *state, pyu_thread *thread,
                            pyu_error *error);

#endif
