/* Structs from callers that were built with another header, or that forgot their size. */
#include "base/array.h"
#include "harness.h"

/* Zeroed room for any struct, with members that this library does not know. */
typedef union any_struct {
    size_t struct_size;
    uint8_t bytes[256];
    pyu_target target;
    pyu_snapshot_options snapshot;
    pyu_sampler_options sampler;
    pyu_tachyon_source source;
    pyu_tachyon_info info;
} any_struct;

static void assert_size_refused(bool ok, const pyu_error *error, const char *type) {
    assert_false(ok);
    assert_int_equal(error->status, PYU_BAD_ARGUMENT);
    assert_non_null(strstr(error->message, type));
}

static void sizes_that_no_header_has_are_refused(scene *s) {
    static const size_t sizes[] = {0, 8, 24, 129, SIZE_MAX - 7};
    open_runtime(s);
    for (size_t i = 0; i < PYU_COUNT_OF(sizes); i++) {
        any_struct any = {sizes[i]};
        pyu_tachyon_source source = {.struct_size = sizeof source};
        pyu_profile_view view = {0};
        pyu_runtime *runtime;
        pyu_snapshot *snapshot;
        pyu_tasks *tasks;
        pyu_sampler *sampler;
        pyu_profile *profile;
        pyu_tachyon_writer *writer;
        pyu_error error;
        bool ok = pyu_runtime_open(&any.target, &runtime, &error);
        assert_size_refused(ok, &error, "pyu_target");
        ok = pyu_snapshot_take(s->runtime, &any.snapshot, &snapshot, &error);
        assert_size_refused(ok, &error, "pyu_snapshot_options");
        ok = pyu_tasks_take(s->runtime, &any.snapshot, &tasks, &error);
        assert_size_refused(ok, &error, "pyu_snapshot_options");
        ok = pyu_sampler_create(s->runtime, &any.sampler, &sampler, &error);
        assert_size_refused(ok, &error, "pyu_sampler_options");
        ok = pyu_tachyon_read(&any.source, &profile, NULL, &error);
        assert_size_refused(ok, &error, "pyu_tachyon_source");
        ok = pyu_tachyon_read(&source, &profile, &any.info, &error);
        assert_size_refused(ok, &error, "pyu_tachyon_info");
        ok = pyu_tachyon_writer_create(&view, &any.info, &writer, &error);
        assert_size_refused(ok, &error, "pyu_tachyon_info");
    }
}

static void unknown_members_must_be_zero(scene *s) {
    any_struct any = {.bytes = {0}};
    pyu_error error;
    any.struct_size = sizeof any.snapshot + 8;
    open_runtime(s);
    any.bytes[any.struct_size - 1] = 1;
    assert_false(pyu_snapshot_take(s->runtime, &any.snapshot, &s->snapshot, &error));
    assert_int_equal(error.status, PYU_UNSUPPORTED);
    any.bytes[any.struct_size - 1] = 0;
    assert_true(pyu_snapshot_take(s->runtime, &any.snapshot, &s->snapshot, &error));
    assert_complete(s, pyu_snapshot_thread(s->snapshot, 0), GOOD_STACK);
}

int main(void) {
    static const scene_test tests[] = {
        SCENE_TEST(sizes_that_no_header_has_are_refused, is_newest),
        SCENE_TEST(unknown_members_must_be_zero, is_newest),
    };
    return run_scene_tests(tests, PYU_COUNT_OF(tests));
}
