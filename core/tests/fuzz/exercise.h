/* An exercise drives one part of the library over a target's memory, and checks what comes back.
 * It runs on a real process to record a seed, and then on that seed's mutations. */
#ifndef EXERCISE_H
#define EXERCISE_H

#include "checks.h"

typedef struct subject {
    pyu_target target;
    uint64_t choice;
    void (*let_run)(void *context); /* optional; it takes the target's context */
} subject;

/* Whether it reached what it is about, as it must on a real process. */
typedef bool exercise(const subject *given);

exercise exercise_discovery, exercise_stacks, exercise_lines, exercise_values, exercise_tasks;
exercise exercise_objects, exercise_steps, exercise_waits;

/* Takes ticks with these options, some of them stopped, and then a few as the default policy does.
 * Whether any stack was accepted. */
bool exercise_collector(const subject *given, const pyu_runtime *runtime,
                        const pyu_sampler_options *options, size_t ticks);

#endif
