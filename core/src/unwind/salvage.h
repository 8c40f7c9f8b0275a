#ifndef PYU_UNWIND_SALVAGE_H
#define PYU_UNWIND_SALVAGE_H

#include "unwind/walker.h"

/* After a chain has broken at unreadable memory, adds the older frames that the thread's chunks
 * hold, and says so in `problem`. The stack stays incomplete. Fails only for a fatal error. */
bool pyu_salvage_frames(pyu_walker *walker, const pyu_thread_state *thread, pyu_stack *stack,
                        pyu_error *problem, pyu_error *error);

#endif
