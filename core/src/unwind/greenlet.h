/* Telling a running greenlet, whose chain has its own end. Only a fatal error fails. */
#ifndef PYU_UNWIND_GREENLET_H
#define PYU_UNWIND_GREENLET_H

#include "unwind/walker.h"

/* A chain with an end of its own is damage, unless this module can account for it. */
bool pyu_has_greenlets(pyu_object_reader *objects, uint64_t interpreter, bool *loaded,
                       pyu_error *error);
/* For the stack of a stopped thread. Before 3.10 nothing tells, and the answer is no. */
bool pyu_is_in_greenlet(pyu_object_reader *objects, const pyu_thread_state *thread,
                        const pyu_stack *stack, bool *found, pyu_error *error);

#endif
