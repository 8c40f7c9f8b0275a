/* Which thread runs the garbage collector, and where in its stack. */
#ifndef PYU_STACKS_COLLECTION_H
#define PYU_STACKS_COLLECTION_H

#include "stacks/walker.h"

/* How many frames lie outside the collection that this thread runs; 0 if it runs none.
 *
 * From 3.15 the collector records its frame. Before, the thread is inferred and the collection is
 * taken to be innermost. `sole_attached` says that no other thread may run Python, which without a
 * GIL is the mark of the one that has stopped the world. */
size_t pyu_collection_depth(const pyu_layout *layout, const pyu_interpreter *interpreter,
                            const pyu_thread_state *thread, const pyu_stack *stack,
                            bool sole_attached);

/* The location that stands for a collection in a stack. */
bool pyu_intern_collection(pyu_interner *interner, uint32_t *location, pyu_error *error);

#endif
