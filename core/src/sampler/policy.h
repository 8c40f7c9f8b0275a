/* Which ways of reading the default policy uses for the next tick. Times are nanoseconds.
 *
 * It decides before it reads. A read that fails is replaced by one a little later, which favours
 * whatever is easy to read. That skew is bounded by the share of failures, so a way whose recent
 * share is too high is rested, and tried again after ever longer rests. */
#ifndef PYU_SAMPLER_POLICY_H
#define PYU_SAMPLER_POLICY_H

#include <stdbool.h>
#include <stdint.h>

typedef struct pyu_track_record {
    double tries, failures; /* the recent ones weigh most */
    uint64_t rests_until, rest;
} pyu_track_record;

typedef struct pyu_policy {
    pyu_track_record running_reads, preemption;
} pyu_policy;

pyu_policy pyu_policy_start(uint64_t now);

static inline bool pyu_policy_reads_running(const pyu_policy *policy, uint64_t now) {
    return now >= policy->running_reads.rests_until;
}

static inline bool pyu_policy_preempts(const pyu_policy *policy, uint64_t now) {
    return now >= policy->preemption.rests_until;
}

/* `on_edge` says that the read landed on the first or last instruction of a call. */
void pyu_policy_note_running_read(pyu_policy *policy, bool failed, bool on_edge, uint64_t now);
/* `lateness` is how long after the tick was due we reached the thread, after this many moves. */
void pyu_policy_note_preemption(pyu_policy *policy, bool failed, uint64_t lateness, unsigned moves,
                                uint64_t now);

#endif
