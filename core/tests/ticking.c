#include "ticking.h"

enum { MAX_DEPTH = 64 };

pyu_ticker *start_ticker(scene *s) {
    pyu_error error;
    pyu_ticker *ticker = NULL;
    if (!s->runtime)
        open_runtime(s);
    if (!pyu_ticker_create(s->runtime, NULL, &ticker, &error))
        fail_msg("%s", error.message);
    return ticker;
}

pyu_tick take_tick(pyu_ticker *ticker, bool stopped) {
    pyu_error error;
    pyu_tick tick;
    if (!pyu_ticker_read(ticker, stopped, &tick, &error) || !pyu_ticker_record(ticker, 0, &error))
        fail_msg("%s", error.message);
    return tick;
}

pyu_profile *finish_ticker(pyu_ticker *ticker) {
    pyu_error error;
    pyu_profile *profile = NULL;
    if (!pyu_ticker_finish(ticker, true, &profile, &error))
        fail_msg("%s", error.message);
    pyu_ticker_destroy(ticker);
    return profile;
}

const char *count_text(scene *s, const pyu_profile *profile, const pyu_count *count) {
    const pyu_profile_view *view = pyu_profile_describe(profile);
    uint32_t frames[MAX_DEPTH];
    size_t depth = 0;
    for (uint32_t node = count->node; node != PYU_NONE && depth < MAX_DEPTH;
         node = view->nodes[node].parent)
        frames[depth++] = view->nodes[node].location;
    return frames_text(s, view->catalog, frames, depth);
}

uint64_t samples_of(scene *s, const pyu_profile *profile, const char *stack) {
    const pyu_profile_view *view = pyu_profile_describe(profile);
    uint64_t samples = 0;
    for (size_t i = 0; i < view->count_count; i++) {
        if (strcmp(count_text(s, profile, &view->counts[i]), stack) == 0)
            samples += view->counts[i].samples;
    }
    return samples;
}
