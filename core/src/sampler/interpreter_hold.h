/* Keeps every Python stack of a process still, by holding as few of its threads as will do.
 *
 * Where all threads share one GIL, it is enough to hold the last one that had it, and to see that
 * no other took it meanwhile. */
#ifndef PYU_SAMPLER_INTERPRETER_HOLD_H
#define PYU_SAMPLER_INTERPRETER_HOLD_H

#include "sampler/thread_table.h"
#include "target/hold.h"

/* It must not be moved once it is initialised. */
typedef struct pyu_interpreter_hold {
    pyu_target target; /* without the callbacks that belong to the caller's thread */
    pyu_object_reader objects;
    pyu_thread_table table;
    bool is_listed; /* and nothing has contradicted the table since */
} pyu_interpreter_hold;

void pyu_interpreter_hold_init(pyu_interpreter_hold *self, const pyu_runtime *runtime,
                               uint64_t pid);
void pyu_interpreter_hold_free(pyu_interpreter_hold *self);
/* Holds one thread in that way. Refused also if one is not enough. */
pyu_hold_result pyu_interpreter_hold_run(pyu_interpreter_hold *self, pyu_hold *thread_hold,
                                         pyu_held_work *work, void *context);

#endif
