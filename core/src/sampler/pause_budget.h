/* Keeps the time for which ticks hold the target within a share of the wall time, by lowering the
 * rate. Times are nanoseconds. */
#ifndef PYU_SAMPLER_PAUSE_BUDGET_H
#define PYU_SAMPLER_PAUSE_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

typedef struct pyu_pause_budget {
    double share;
    uint64_t interval; /* that was asked for */
    double mean_pause, ticks;
    double credit; /* of pause, which a costly tick can draw on */
    uint64_t charged_at;
    bool is_binding;
} pyu_pause_budget;

/* A `share` of 0, or of 1, is no limit. */
pyu_pause_budget pyu_pause_budget_start(double share, uint64_t interval, uint64_t now);
/* Call it after every tick. Returns the mean running time to leave between ticks from now on. */
uint64_t pyu_pause_budget_charge(pyu_pause_budget *budget, uint64_t pause, uint64_t now);

#endif
