/* What the `threading` module knows of each thread. */
#ifndef PYU_UNWIND_THREAD_NAMES_H
#define PYU_UNWIND_THREAD_NAMES_H

#include "base/interner.h"
#include "unwind/thread_list.h"

/* Thread objects by pthread id. A zeroed one is empty. */
typedef struct pyu_thread_objects {
    pyu_map index;
    PYU_ARRAY(uint64_t) addresses;
} pyu_thread_objects;

/* A stack is useful without a name, so in both functions only a fatal error fails. Where
 * interpreters disagree about a thread, the oldest wins. */
bool pyu_thread_objects_read(pyu_object_reader *objects, const pyu_thread_list *list,
                             pyu_thread_objects *thread_objects, pyu_error *error);
/* Changes `*name` only if there is one, and `*tid` only if it is 0. */
bool pyu_thread_identify(pyu_object_reader *objects, const pyu_thread_objects *thread_objects,
                         uint64_t pthread, pyu_interner *interner, uint32_t *name, uint64_t *tid,
                         pyu_error *error);
void pyu_thread_objects_free(pyu_thread_objects *thread_objects);

#endif
