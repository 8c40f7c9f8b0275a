/* Which thread runs the garbage collector, and where in its stack. */
#ifndef PYU_UNWIND_GARBAGE_COLLECTION_H
#define PYU_UNWIND_GARBAGE_COLLECTION_H

#include "unwind/walker.h"

typedef struct pyu_collection {
    bool is_running; /* in this thread; false also where that cannot be known */
    size_t depth;    /* how many of its frames lie outside the collection */
} pyu_collection;

/* From 3.15 the collector records its frame. Before, the thread is named only on evidence, and the
 * collection is taken to be innermost. Holding the GIL is no evidence, since a finalizer can hand
 * it to any thread.
 *
 * Call it for each read of a thread, in a collection or not: it notes in `interpreter` what later
 * reads need. Only a fatal error fails. */
bool pyu_find_collection(const pyu_walker *walker, pyu_interpreter *interpreter,
                         const pyu_thread_state *thread, const pyu_stack *stack,
                         pyu_collection *collection, pyu_error *error);

/* The location that marks a collection in a stack. */
bool pyu_intern_collection(pyu_interner *interner, uint32_t *location, pyu_error *error);

#endif
