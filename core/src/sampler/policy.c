#include "sampler/policy.h"

static const double MOST_REFUSED = 0.03;
static const double MOST_ON_EDGE = 0.15;
static const double CALM = 2.0 / 3; /* the stops end below this part of both shares */
static const double KEPT_WEIGHT = 1 - 1.0 / 512;
static const double FEWEST_READS = 100; /* so that the first refusals do not look like a trend */

/* The floor keeps a long calm from decaying into slow subnormal numbers. */
static double count_recent(double count, bool happened) {
    return (count > 1e-9 ? count * KEPT_WEIGHT : 0) + happened;
}

void pyu_policy_note(pyu_policy *policy, bool refused, bool on_edge) {
    policy->reads = count_recent(policy->reads, true);
    policy->refusals = count_recent(policy->refusals, refused);
    policy->edges = count_recent(policy->edges, on_edge);
    double reads = policy->reads > FEWEST_READS ? policy->reads : FEWEST_READS;
    reads *= policy->stops ? CALM : 1;
    policy->stops = policy->refusals > reads * MOST_REFUSED || policy->edges > reads * MOST_ON_EDGE;
}
