#include "sampler/pause_budget.h"

#include <math.h>

static const double FIRST_CREDIT = 1e7; /* for the first tick, which decodes all that it sees */
static const double MOST_SAVED_TIME = 5e8;
static const double AVERAGED_TICKS = 256;
static const double REPAYING_TICKS = 8;
static const double LONGEST_INTERVAL = 1e18;

pyu_pause_budget pyu_pause_budget_start(double share, uint64_t interval, uint64_t now) {
    return (pyu_pause_budget){.share = share > 0 ? share : 1,
                              .interval = interval,
                              .credit = FIRST_CREDIT,
                              .charged_at = now};
}

/* The interval follows the mean pause, and not the last one. Waiting longer after a costly tick
 * would take fewer samples of whatever is costly to read. */
uint64_t pyu_pause_budget_charge(pyu_pause_budget *budget, uint64_t pause, uint64_t now) {
    double share = budget->share;
    if (share >= 1)
        return budget->interval;
    budget->ticks = fmin(budget->ticks + 1, AVERAGED_TICKS);
    budget->mean_pause += ((double)pause - budget->mean_pause) / budget->ticks;
    budget->credit += share * (double)(now - budget->charged_at) - (double)pause;
    budget->credit = fmin(budget->credit, fmax(share * MOST_SAVED_TIME, FIRST_CREDIT));
    budget->charged_at = now;

    double debt = fmax(-budget->credit, 0);
    double needed = (budget->mean_pause * (1 - share) + debt / REPAYING_TICKS) / share;
    budget->is_binding = (budget->is_binding || debt > 0) && needed > (double)budget->interval;
    return budget->is_binding ? (uint64_t)fmin(needed, LONGEST_INTERVAL) : budget->interval;
}
