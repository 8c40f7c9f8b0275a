/* The checks for versions whose frames are heap objects, and whose chains have no marked end. */
#ifndef PYU_UNWIND_HEAP_FRAMES_H
#define PYU_UNWIND_HEAP_FRAMES_H

#include "unwind/walker.h"

/* `is_caller` is false for the thread's current frame. Sets the stack's fault if it fails. */
bool pyu_check_heap_frame(const pyu_thread_state *thread, const pyu_raw_frame *frame,
                          bool is_caller, pyu_stack *stack, pyu_error *error);

/* Compares a chain that ended after `depth` frames with the evaluations on the C stack. */
bool pyu_check_evaluations(pyu_walker *walker, const pyu_thread_state *thread, int64_t depth,
                           pyu_stack *stack, pyu_error *error);

#endif
