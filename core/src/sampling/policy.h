/* When the default policy takes its ticks by stops.
 *
 * It decides before it reads. Retrying a refused read favours what is easy to read, and so does
 * stopping only after one, since the stop lands on another moment. Without stops, the skew is
 * bounded by the share of refused reads, so that share is what decides. */
#ifndef PYU_SAMPLING_POLICY_H
#define PYU_SAMPLING_POLICY_H

#include <stdbool.h>
#include <stdint.h>

/* A zeroed one does not stop. */
typedef struct pyu_policy {
    double reads, refusals; /* the recent ones weigh most */
    bool stops;
} pyu_policy;

void pyu_policy_note(pyu_policy *policy, bool refused);

#endif
