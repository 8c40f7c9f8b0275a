/* When the default policy takes its ticks by stops.
 *
 * It decides before it reads. Retrying a refused read favours what is easy to read, and so does
 * stopping only after one, since the stop lands on another moment. Without stops, the skew is
 * bounded by the share of refused reads, so that share is what decides.
 *
 * A read and a stop also divide a call's first and last nanoseconds differently between the caller
 * and the callee. That skews the shares by about a third of the reads that land there. */
#ifndef PYU_SAMPLER_POLICY_H
#define PYU_SAMPLER_POLICY_H

#include <stdbool.h>
#include <stdint.h>

/* A zeroed one does not stop. */
typedef struct pyu_policy {
    double reads, refusals, edges; /* the recent ones weigh most */
    bool stops;
} pyu_policy;

void pyu_policy_note(pyu_policy *policy, bool refused, bool on_edge);

#endif
