#include "sampling/policy.h"

static const double START_STOPPING = 0.03;
static const double END_STOPPING = 0.02;
static const double KEPT_WEIGHT = 1 - 1.0 / 512;
static const double FEWEST_READS = 100; /* so that the first refusals do not look like a trend */

void pyu_policy_note(pyu_policy *policy, bool refused) {
    policy->reads = policy->reads * KEPT_WEIGHT + 1;
    /* The floor keeps a long calm from decaying into slow subnormal numbers. */
    policy->refusals = (policy->refusals > 1e-9 ? policy->refusals * KEPT_WEIGHT : 0) + refused;
    double reads = policy->reads > FEWEST_READS ? policy->reads : FEWEST_READS;
    policy->stops = policy->refusals > reads * (policy->stops ? END_STOPPING : START_STOPPING);
}
