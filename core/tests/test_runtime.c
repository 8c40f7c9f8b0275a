/* Finding a runtime, and refusing one that cannot be read safely. */
#include "harness.h"
#include "memory/load.h"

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

static void prereleases_are_refused(scene *s) {
    for (uint32_t level = 0xa1; level <= 0xc1; level += 0x10) {
        fake_set_version(&s->py, (s->py.layout.version & 0xffff0000) | level);
        assert_refused(s, PYU_UNSUPPORTED, "pre-release");
    }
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
        SCENE_TEST(prereleases_are_refused, NULL),
        SCENE_TEST(unknown_versions_are_refused, publishes),
        SCENE_TEST(each_offset_outside_its_struct_is_refused, publishes),
        SCENE_TEST(search_can_be_cancelled, NULL),
    };
    return run_scene_tests(tests, PYU_COUNT_OF(tests));
}
