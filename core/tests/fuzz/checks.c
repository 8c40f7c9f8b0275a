#include "checks.h"

#include "base/error.h"
#include "base/utf8.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void check_failed(const char *file, int line, const char *condition) {
    (void)fprintf(stderr, "%s:%d: check failed: %s\n", file, line, condition);
    abort();
}

bool check_outcome(bool ok, const pyu_error *error) {
    if (!ok) {
        CHECK(error->status != PYU_OK && !pyu_error_is_fatal(error));
        check_message(error->message);
    }
    return ok;
}

void check_message(const char *message) {
    CHECK(!message || (*message && pyu_is_utf8((const uint8_t *)message, strlen(message))));
}

void check_catalog(const pyu_catalog *catalog) {
    for (size_t i = 0; i < catalog->string_count; i++) {
        uint64_t start = catalog->string_starts[i], end = catalog->string_starts[i + 1];
        CHECK(start <= end);
        CHECK(start == end || pyu_is_utf8((const uint8_t *)catalog->text + start, end - start));
    }
    for (size_t i = 0; i < catalog->location_count; i++) {
        const pyu_location *place = &catalog->locations[i];
        CHECK(place->function < catalog->string_count && place->file < catalog->string_count);
        CHECK(place->kind <= PYU_FRAME_TASK);
    }
}

void check_optional_string(const pyu_catalog *catalog, uint32_t string) {
    CHECK(string == PYU_NONE || string < catalog->string_count);
}

void check_frames(const pyu_catalog *catalog, const uint32_t *frames, size_t count) {
    for (size_t i = 0; i < count; i++)
        CHECK(frames[i] < catalog->location_count);
}

void check_variables(const pyu_catalog *catalog, const pyu_variable *variables, size_t count,
                     size_t frame_count) {
    for (size_t i = 0; i < count; i++) {
        CHECK(variables[i].frame < frame_count);
        CHECK(i == 0 || variables[i - 1].frame <= variables[i].frame);
        CHECK(variables[i].value < catalog->string_count);
        check_optional_string(catalog, variables[i].name);
    }
}

static uint64_t check_runs(const pyu_profile *profile, uint32_t thread) {
    pyu_error error;
    pyu_runs *runs = NULL;
    uint64_t samples = 0, time = 0;
    CHECK(pyu_runs_open(profile, thread, &runs, &error));
    for (size_t count = 1; count > 0;) {
        const pyu_run *batch = NULL;
        CHECK(pyu_runs_next(runs, &batch, &count, &error));
        for (size_t i = 0; i < count; i++) {
            CHECK(batch[i].thread == thread && batch[i].samples > 0);
            CHECK(batch[i].node < pyu_profile_describe(profile)->node_count);
            CHECK(time <= batch[i].first && batch[i].first <= batch[i].last);
            time = batch[i].last;
            samples += batch[i].samples;
        }
    }
    pyu_runs_destroy(runs);
    return samples;
}

uint64_t check_profile(const pyu_profile *profile) {
    const pyu_profile_view *view = pyu_profile_describe(profile);
    check_catalog(view->catalog);
    for (size_t i = 0; i < view->node_count; i++) {
        CHECK(view->nodes[i].parent == PYU_NONE || view->nodes[i].parent < i);
        CHECK(view->nodes[i].location < view->catalog->location_count);
    }
    uint64_t counted = 0, in_runs = 0;
    for (size_t i = 0; i < view->count_count; i++) {
        CHECK(view->counts[i].thread < view->thread_count);
        CHECK(view->counts[i].node < view->node_count);
        counted += view->counts[i].samples;
    }
    for (uint32_t i = 0; i < view->thread_count; i++) {
        check_optional_string(view->catalog, view->threads[i].name);
        in_runs += view->order_problem ? 0 : check_runs(profile, i);
    }
    CHECK(view->order_problem || in_runs == counted);
    return counted;
}
