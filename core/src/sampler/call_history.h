/* The calls that a sampler has seen, as evidence against the rarest kind of torn read.
 *
 * Even one copy of a chunk is made a cache line at a time, so a few times in a million it shows a
 * caller at one line under the callee of another. Such a pair is far rarer than the line's true
 * callees. So a callee that is rare for its line counts only once a second read has shown it too.
 * A line that has hardly been seen is first watched for a while, to learn what is rare there.
 */
#ifndef PYU_SAMPLER_CALL_HISTORY_H
#define PYU_SAMPLER_CALL_HISTORY_H

#include "unwind/running_unwinder.h"

/* A zeroed one has seen nothing. */
typedef struct pyu_call_history {
    pyu_map callees;               /* by the caller's location and the callee's function */
    pyu_map confirmations;         /* likewise */
    PYU_ARRAY(uint64_t) sightings; /* by location */
} pyu_call_history;

/* Counts the calls from frame `from` on. `doubts->unproven` is dropped if that call is known, and
 * raised to cover a rare one. */
bool pyu_call_history_observe(pyu_call_history *calls, const pyu_stack *stack, size_t from,
                              pyu_doubts *doubts, pyu_error *error);
/* Of the calls from frame `from` on that were seen only a few times, tells whether one is
 * rare, and returns how many more sightings of their lines would settle the others. */
uint64_t pyu_call_history_weigh_new(const pyu_call_history *calls, const pyu_stack *stack,
                                    size_t from, bool *has_rare);
/* The calls between frames `from` and `to` are beyond doubt. */
bool pyu_call_history_prove(pyu_call_history *calls, const pyu_stack *stack, size_t from, size_t to,
                            pyu_error *error);
/* A second read has shown those calls too. That can be torn like the first, so a call is beyond
 * doubt only after several such ticks. */
bool pyu_call_history_confirm(pyu_call_history *calls, const pyu_stack *stack, size_t from,
                              size_t to, pyu_error *error);
void pyu_call_history_free(pyu_call_history *calls);

#endif
