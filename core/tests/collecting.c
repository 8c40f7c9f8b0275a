#include "collecting.h"

enum { MAX_DEPTH = 64 };

pyu_collector *start_collector(scene *s) {
    pyu_error error;
    pyu_collector *collector = NULL;
    if (!s->runtime)
        open_runtime(s);
    if (!pyu_collector_create(s->runtime, NULL, &collector, &error))
        fail_msg("%s", error.message);
    return collector;
}

pyu_tick take_tick(pyu_collector *collector, bool stopped) {
    pyu_error error;
    pyu_tick tick;
    if (!pyu_collector_read(collector, stopped, &tick, &error) ||
        !pyu_collector_record(collector, 0, &error))
        fail_msg("%s", error.message);
    return tick;
}

pyu_profile *finish_collector(pyu_collector *collector) {
    pyu_error error;
    pyu_profile *profile = NULL;
    if (!pyu_collector_finish(collector, true, &profile, &error))
        fail_msg("%s", error.message);
    pyu_collector_destroy(collector);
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
