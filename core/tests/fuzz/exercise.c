#include "exercise.h"

#include "../exact_ticks.h"

#include <unistd.h>

enum { TICKS_PER_STOP = 4, EXACT_TICKS = 3 };

/* The target's main thread stands for this process's own. */
static pyu_process *own_process(void) {
    static pyu_process *process;
    pyu_error error;
    CHECK(process || pyu_process_open((uint64_t)getpid(), &process, &error));
    return process;
}

bool exercise_collector(const subject *given, const pyu_runtime *runtime,
                        const pyu_sampler_options *options, size_t ticks) {
    pyu_error error;
    pyu_collector *collector = NULL;
    pyu_sampler_options local = *options;
    local.process = own_process();
    size_t exact_ticks = options->unwind ? 0 : EXACT_TICKS;
    if (!check_outcome(pyu_collector_create(runtime, &local, &collector, &error), &error))
        return false;
    uint64_t accepted = 0;
    for (size_t i = 1; i <= ticks + exact_ticks; i++) {
        pyu_tick tick;
        bool stopped = options->tasks || options->unwind || i % TICKS_PER_STOP == 0;
        if (given->let_run)
            given->let_run(given->target.context);
        CHECK(i > ticks
                  ? read_exactly_or_stopped(collector, !options->tasks && i % 2, &tick, &error)
                  : pyu_collector_read(collector, stopped, &tick, &error));
        CHECK(pyu_collector_record(collector, 1000 * i, &error));
        accepted += tick.accepted;
    }
    pyu_profile *profile = NULL;
    CHECK(pyu_collector_finish(collector, true, &profile, &error));
    CHECK(check_profile(profile) == accepted);
    pyu_profile_destroy(profile);
    pyu_collector_destroy(collector);
    return accepted > 0;
}
