/* When the next tick is due. Times are nanoseconds on a clock that the caller reads. */
#ifndef PYU_SAMPLER_PACER_H
#define PYU_SAMPLER_PACER_H

#include <stdint.h>

typedef struct pyu_pacer {
    uint64_t interval; /* the mean; with 0 a tick is always due */
    uint64_t due;
    uint64_t random;
} pyu_pacer;

pyu_pacer pyu_pacer_start(uint64_t interval, uint64_t now);
/* The tick that was due is being taken. */
void pyu_pacer_advance(pyu_pacer *pacer, uint64_t now);
/* Leaves out time in which the target did not run. */
void pyu_pacer_postpone(pyu_pacer *pacer, uint64_t nanoseconds);
/* Also stretches the wait for the next tick, if the new interval is longer. */
void pyu_pacer_set_interval(pyu_pacer *pacer, uint64_t interval);
/* The next tick is due no sooner than `time`. */
void pyu_pacer_wait_until(pyu_pacer *pacer, uint64_t time);

#endif
