#include "exercise.h"

#include "sampling/ticker.h"

enum { TICKS_PER_STOP = 4 };

bool exercise_ticker(const subject *given, const pyu_runtime *runtime,
                     const pyu_sampler_options *options, size_t ticks) {
    pyu_error error;
    pyu_ticker *ticker = NULL;
    if (!check_outcome(pyu_ticker_create(runtime, options, &ticker, &error), &error))
        return false;
    uint64_t accepted = 0;
    for (size_t i = 1; i <= ticks; i++) {
        pyu_tick tick;
        bool stopped = options->tasks || options->unwind || i % TICKS_PER_STOP == 0;
        if (given->let_run)
            given->let_run(given->target.context);
        CHECK(pyu_ticker_read(ticker, stopped, &tick, &error));
        CHECK(pyu_ticker_record(ticker, 1000 * i, &error));
        accepted += tick.accepted;
    }
    pyu_profile *profile = NULL;
    CHECK(pyu_ticker_finish(ticker, true, &profile, &error));
    CHECK(check_profile(profile) == accepted);
    pyu_profile_destroy(profile);
    pyu_ticker_destroy(ticker);
    return accepted > 0;
}
