#include "exercise.h"

#include "sampler/collector.h"

enum { TICKS_PER_STOP = 4 };

bool exercise_collector(const subject *given, const pyu_runtime *runtime,
                        const pyu_sampler_options *options, size_t ticks) {
    pyu_error error;
    pyu_collector *collector = NULL;
    if (!check_outcome(pyu_collector_create(runtime, options, &collector, &error), &error))
        return false;
    uint64_t accepted = 0;
    for (size_t i = 1; i <= ticks; i++) {
        pyu_tick tick;
        bool stopped = options->tasks || options->unwind || i % TICKS_PER_STOP == 0;
        if (given->let_run)
            given->let_run(given->target.context);
        CHECK(pyu_collector_read(collector, stopped, &tick, &error));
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
