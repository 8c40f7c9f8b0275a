/* The public entry points as exercises for fail_each_allocation, on a fake or a real target. */
#ifndef EXERCISES_H
#define EXERCISES_H

#include "allocations.h"

/* The context of each exercise. */
typedef struct subject {
    const pyu_target *target; /* it is stopped throughout */
    const pyu_runtime *runtime;
    pyu_snapshot_options snapshot;
    pyu_sampler_options sampling; /* for its mode, threads, tasks and unwinder */
} subject;

bool exercise_runtime(void *context, uint64_t *digest, pyu_error *error);
bool exercise_snapshot(void *context, uint64_t *digest, pyu_error *error);
bool exercise_tasks(void *context, uint64_t *digest, pyu_error *error);
/* Reads as if the target were running, unless the options need stops, and then stopped. With a
 * process in the options, it reads as the default policy does. */
bool exercise_collector(void *context, uint64_t *digest, pyu_error *error);
bool exercise_sampler(void *context, uint64_t *digest, pyu_error *error);

/* Reads the counts and every thread's runs. A lost order counts as the error that lost it. */
bool digest_profile(const pyu_profile *profile, uint64_t *digest, pyu_error *error);
/* A pyu_unwind that gives every thread the same two frames. */
bool unwind_two_frames(void *context, uint64_t tid, uint64_t pthread, pyu_native_stack *stack);

#endif
