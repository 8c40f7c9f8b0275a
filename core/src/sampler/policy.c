#include "sampler/policy.h"

#include "base/array.h"

static const double KEPT_WEIGHT = 1 - 1.0 / 256;
static const double FEWEST_TRIES = 100; /* so that the first failures do not look like a trend */
static const uint64_t SHORTEST_REST = 50000000;
static const uint64_t LONGEST_REST = 8000000000;

/* A read of a running thread sees what the processor has stored, and an interrupt lands where it
 * has got to. The two divide short calls differently, so calls must be rare. Where the alternative
 * is a stop, more of that skew is borne. */
static const double MOST_FAILED_READS = 0.02;
static const double EDGE_WEIGHT_WITHOUT_PREEMPTION = 0.15;

/* The kernel may keep us waiting until the target sleeps, and the time before is then missed. */
static const double MOST_FAILED_PREEMPTIONS = 0.1;
static const uint64_t LATE = 100000;
static const uint64_t TIME_OF_A_MOVE = 100000;

pyu_policy pyu_policy_start(uint64_t now) {
    /* A running read can only recognise stacks, so exact reads come first. */
    return (pyu_policy){.running_reads.rests_until = now + SHORTEST_REST};
}

/* Returns whether a rest begins. */
static bool note(pyu_track_record *record, double failure, double most, uint64_t now) {
    record->tries = record->tries * KEPT_WEIGHT + 1;
    /* The floor keeps a long calm from decaying into slow subnormal numbers. */
    record->failures = (record->failures > 1e-9 ? record->failures * KEPT_WEIGHT : 0) + failure;
    if (record->failures <= most * (record->tries > FEWEST_TRIES ? record->tries : FEWEST_TRIES))
        return false;
    bool served_long = now - record->rests_until > 4 * record->rest;
    uint64_t rest = served_long ? SHORTEST_REST : pyu_min(2 * record->rest, LONGEST_REST);
    *record = (pyu_track_record){.rests_until = now + rest, .rest = rest};
    return true;
}

void pyu_policy_note_running_read(pyu_policy *policy, bool failed, bool on_edge, uint64_t now) {
    double edge_weight = pyu_policy_preempts(policy, now) ? 1 : EDGE_WEIGHT_WITHOUT_PREEMPTION;
    note(&policy->running_reads, failed ? 1 : on_edge * edge_weight, MOST_FAILED_READS, now);
}

void pyu_policy_note_preemption(pyu_policy *policy, bool failed, uint64_t lateness, unsigned moves,
                                uint64_t now) {
    bool is_late = lateness > LATE + moves * TIME_OF_A_MOVE;
    if (note(&policy->preemption, failed || is_late, MOST_FAILED_PREEMPTIONS, now))
        policy->running_reads.rests_until = pyu_min(policy->running_reads.rests_until, now);
}
