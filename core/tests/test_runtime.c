/* Finding a runtime, and refusing one that cannot be read safely. */
#include "harness.h"
#include "target/load.h"

static const struct {
    const char *name;
    int32_t owner_size, width;
} fields[] = {
#define PYU_OFFSET(name, owner, width, ...) {#name, offsetof(pyu_layout, owner##_size), width},
#include "layout/tables.inc"
};

static bool publishes(const pyu_layout *layout) {
    return layout->published;
}

static void runtime_is_found_with_and_without_symbols(scene *s) {
    const char *const ways[] = {"the symbol _PyRuntime", "a search of writable memory"};
    for (size_t i = 0; i < PYU_COUNT_OF(ways); i++) {
        const pyu_runtime_info *info = open_runtime(s);
        assert_string_equal(info->found_by, ways[i]);
        assert_int_equal(info->address, s->py.runtime);
        assert_int_equal(info->version, s->py.layout.version);
        assert_int_equal(info->free_threaded, s->py.layout.free_threaded);
        assert_int_equal(info->phase, PYU_PHASE_RUNNING);
        s->py.memory.symbols.count = 0;
    }
}

static void target_without_python_is_refused(scene *s) {
    fake_mapping_at(&s->py.memory, s->py.runtime)->absent = true;
    assert_refused(s, PYU_NOT_PYTHON, "no CPython runtime");
}

static void other_machines_are_refused(scene *s) {
    s->target.pointer_size = 4;
    assert_refused(s, PYU_UNSUPPORTED, "32-bit");
    s->target.pointer_size = 8;
    s->target.big_endian = true;
    assert_refused(s, PYU_UNSUPPORTED, "big-endian");
}

static bool is_unpublished(const pyu_layout *layout) {
    return !layout->published;
}

static bool is_free_threaded(const pyu_layout *layout) {
    return layout->free_threaded;
}

static void early_prereleases_are_refused(scene *s) {
    for (uint32_t level = 0xa1; level <= 0xb1; level += 0x10) {
        fake_set_version(&s->py, (s->py.layout.version & 0xffff0000) | level);
        assert_refused(s, PYU_UNSUPPORTED, "pre-release");
    }
    if (s->py.layout.published) {
        fake_set_version(&s->py, 0x030d00c1);
        assert_refused(s, PYU_UNSUPPORTED, "3.13.0rc1 is an early pre-release");
    }
}

static void release_candidates_are_read_with_a_warning(scene *s) {
    assert_null(open_runtime(s)->warning);
    fake_set_version(&s->py, (s->py.layout.version & 0xffff0000) | 0xc2);
    const char *warning = open_runtime(s)->warning;
    assert_non_null(warning);
    assert_non_null(strstr(warning, ".0rc2 is a release candidate"));
    assert_complete(s, take_snapshot(s), GOOD_STACK);
}

static void refusal_names_the_known_free_threaded_versions(scene *s) {
    fake_set_version(&s->py, 0x030f01f0);
    assert_refused(s, PYU_UNSUPPORTED, "the known free-threaded versions are 3.13 to 3.14");
}

static void traced_objects_are_refused_with_and_without_symbols(scene *s) {
    enum { NEXT = 0, PREVIOUS = 8, TYPE = 24, SIZE = 512 };
    fake_python *py = &s->py;
    uint64_t objects[3]; /* the dict of sys, its type, and `type` */
    for (size_t i = 0; i < 3; i++)
        objects[i] = fake_allocate(py, SIZE);
    for (size_t i = 0; i < 3; i++) {
        fake_store(&py->memory, objects[i], NEXT, objects[(i + 1) % 3], 8);
        fake_store(&py->memory, objects[i], PREVIOUS, objects[(i + 2) % 3], 8);
        fake_store(&py->memory, objects[i], TYPE, objects[pyu_min(i + 1, 2)], 8);
    }
    FAKE_SET(py, py->interpreter, interp_sysdict, objects[0]);
    assert_refused(s, PYU_UNSUPPORTED, "Py_TRACE_REFS");
    py->memory.symbols.count = 0;
    assert_refused(s, PYU_UNSUPPORTED, "Py_TRACE_REFS");

    FAKE_SET(py, py->interpreter, interp_sysdict, 0);
    fake_add_symbol(&py->memory, "_PyRuntime", py->runtime);
    fake_add_symbol(&py->memory, "PyModule_Create2TraceRefs", py->runtime);
    assert_refused(s, PYU_UNSUPPORTED, "Py_TRACE_REFS");
}

static void unknown_versions_are_refused(scene *s) {
    fake_set_version(&s->py, 0x036300f0);
    assert_refused(s, PYU_UNSUPPORTED, "3.99.0 is not supported");
    fake_set_version(&s->py, 0x040000f0);
    assert_refused(s, PYU_UNSUPPORTED, "4.0.0 is not supported");
}

static void assert_value_refused(scene *s, const fake_published *value, uint64_t wrong) {
    int32_t place = value->places[s->table];
    uint64_t right = fake_load(&s->py.memory, s->py.runtime, place);
    fake_store(&s->py.memory, s->py.runtime, place, wrong, 8);
    assert_refused(s, PYU_CORRUPT, value->name);
    fake_store(&s->py.memory, s->py.runtime, place, right, 8);
}

static void each_offset_outside_its_struct_is_refused(scene *s) {
    s->target.regions = NULL;
    size_t checked = 0;
    for (size_t i = 0; i < fake_published_count; i++) {
        const fake_published *value = &fake_published_values[i];
        if (!pyu_has(value->places[s->table]))
            continue;
        assert_value_refused(s, value, UINT64_MAX);
        assert_value_refused(s, value, UINT64_C(1) << 32);
        for (size_t k = 0; k < PYU_COUNT_OF(fields); k++) {
            if (strcmp(fields[k].name, value->name) != 0)
                continue;
            int32_t size = pyu_load_int((const uint8_t *)&s->py.layout, fields[k].owner_size);
            int32_t first_outside = size - fields[k].width + 1;
            assert_value_refused(s, value, (uint64_t)first_outside);
            checked++;
        }
    }
    assert_true(checked > 0);
    assert_complete(s, take_snapshot(s), GOOD_STACK);
}

static void search_can_be_cancelled(scene *s) {
    fake_mapping_at(&s->py.memory, s->py.runtime)->absent = true;
    fake_map(&s->py.memory, 32 << 20);
    s->py.memory.cancelled = true;
    assert_refused(s, PYU_CANCELLED, "interrupted");
}

int main(void) {
    static const scene_test tests[] = {
        SCENE_TEST(runtime_is_found_with_and_without_symbols, NULL),
        SCENE_TEST(target_without_python_is_refused, NULL),
        SCENE_TEST(other_machines_are_refused, NULL),
        SCENE_TEST(early_prereleases_are_refused, NULL),
        SCENE_TEST(release_candidates_are_read_with_a_warning, NULL),
        SCENE_TEST(refusal_names_the_known_free_threaded_versions, is_free_threaded),
        SCENE_TEST(traced_objects_are_refused_with_and_without_symbols, is_unpublished),
        SCENE_TEST(unknown_versions_are_refused, publishes),
        SCENE_TEST(each_offset_outside_its_struct_is_refused, publishes),
        SCENE_TEST(search_can_be_cancelled, NULL),
    };
    return run_scene_tests(tests, PYU_COUNT_OF(tests));
}
