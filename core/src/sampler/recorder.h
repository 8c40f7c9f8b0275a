/* Adds the stacks that a tick has accepted to a profile. */
#ifndef PYU_SAMPLER_RECORDER_H
#define PYU_SAMPLER_RECORDER_H

#include "profile/profile.h"
#include "sampler/native_merger.h"
#include "sampler/thread_table.h"

typedef struct pyu_recorder {
    pyu_profile *profile;
    pyu_thread_table *table;
    pyu_native_merger merger;
    pyu_map profile_threads;
    uint64_t tick;
    uint64_t origin, time, wait; /* nanoseconds: of the first tick, since it, and since the last */
} pyu_recorder;

/* Without `unwind`, the profile has Python frames alone. */
static inline pyu_recorder pyu_recorder_open(pyu_profile *profile, pyu_thread_table *table,
                                             pyu_unwind unwind, void *context) {
    return (pyu_recorder){
        .profile = profile, .table = table, .merger = {.unwind = unwind, .context = context}};
}

/* Begins the tick that the next samples belong to. `nanoseconds` is monotonic. */
void pyu_recorder_advance(pyu_recorder *recorder, uint64_t nanoseconds);
/* Adds one sample of the thread's stack. */
bool pyu_recorder_add(pyu_recorder *recorder, pyu_sampled_thread *thread, pyu_error *error);
/* Whether the profile has the thread's stack already, or one that leads through it. */
bool pyu_recorder_has_stack(const pyu_recorder *recorder, const pyu_sampled_thread *thread);
/* Asks `threading` for the names of all threads, or of those that have none and are due a try. */
bool pyu_recorder_name_threads(pyu_recorder *recorder, bool all, pyu_error *error);
/* Leaves the profile to the caller. */
void pyu_recorder_free(pyu_recorder *recorder);

#endif
