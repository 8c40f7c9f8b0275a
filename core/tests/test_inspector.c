/* Reading one thread or frame alone, and keeping a runtime from one stop to the next. */
#include "harness.h"

static pyu_inspector *inspect(scene *s) {
    pyu_error error;
    pyu_inspector *inspector = NULL;
    open_runtime(s);
    assert_true(pyu_inspector_open(s->runtime, &inspector, &error));
    return inspector;
}

static const pyu_thread *thread_at(const pyu_inspector *inspector, size_t index) {
    return pyu_snapshot_thread(pyu_inspector_snapshot(inspector), index);
}

static const char *read_stack(scene *s, pyu_inspector *inspector, size_t index) {
    pyu_error error;
    assert_true(pyu_inspector_read_stack(inspector, index, &error));
    const pyu_thread *thread = thread_at(inspector, index);
    assert_true(thread->has_stack);
    return frames_text(s, pyu_snapshot_catalog(pyu_inspector_snapshot(inspector)), thread->frames,
                       thread->frame_count);
}

static void one_stack_is_read_alone(scene *s) {
    uint64_t other = fake_add_thread(&s->py, s->py.interpreter);
    fake_call_from_c(&s->py, other, fake_code(&s->py, "other", 1, 1), 0);
    pyu_inspector *inspector = inspect(s);
    const pyu_catalog *catalog = pyu_snapshot_catalog(pyu_inspector_snapshot(inspector));
    assert_int_equal(pyu_snapshot_thread_count(pyu_inspector_snapshot(inspector)), 2);
    assert_int_equal(catalog->location_count, 0);

    assert_string_equal(read_stack(s, inspector, 1), "other app.py:1");
    assert_false(thread_at(inspector, 0)->has_stack);
    assert_int_equal(catalog->location_count, 1);

    assert_string_equal(read_stack(s, inspector, 0), GOOD_STACK);
    const uint32_t *frames = thread_at(inspector, 1)->frames;
    assert_string_equal(read_stack(s, inspector, 1), "other app.py:1");
    assert_ptr_equal(thread_at(inspector, 1)->frames, frames);
    pyu_inspector_destroy(inspector);
}

static void frames_keep_their_addresses(scene *s) {
    const uint64_t expected[] = {s->inner, s->middle, s->outer};
    const pyu_thread *thread = take_snapshot(s);
    assert_int_equal(thread->frame_count, PYU_COUNT_OF(expected));
    assert_memory_equal(thread->addresses, expected, sizeof expected);
}

static void wrong_index_is_refused_and_harms_nothing(scene *s) {
    pyu_error error;
    const uint32_t threads[] = {1};
    pyu_inspector *inspector = inspect(s);
    assert_false(pyu_inspector_read_stack(inspector, 1, &error));
    assert_int_equal(error.status, PYU_BAD_ARGUMENT);
    assert_false(pyu_inspector_read_variables(inspector, threads, 1, 0, 1, &error));
    assert_int_equal(error.status, PYU_BAD_ARGUMENT);
    assert_string_equal(read_stack(s, inspector, 0), GOOD_STACK);
    pyu_inspector_destroy(inspector);
}

/* Fake code has no table of names, so each frame that is read leaves one note, with its number. */
static void only_the_chosen_frames_give_variables(scene *s) {
    const struct {
        size_t first, count, found;
    } cases[] = {{1, 1, 1}, {0, 2, 2}, {1, SIZE_MAX, 2}, {2, 0, 0}, {SIZE_MAX, SIZE_MAX, 0}};
    const uint32_t threads[] = {0};
    pyu_error error;
    pyu_inspector *inspector = inspect(s);
    const pyu_thread *thread = thread_at(inspector, 0);
    for (size_t i = 0; i < PYU_COUNT_OF(cases); i++) {
        assert_true(pyu_inspector_read_variables(inspector, threads, 1, cases[i].first,
                                                 cases[i].count, &error));
        assert_int_equal(thread->variable_count, cases[i].found);
        for (size_t k = 0; k < thread->variable_count; k++)
            assert_int_equal(thread->variables[k].frame, cases[i].first + k);
    }
    pyu_inspector_destroy(inspector);
}

/* Fake types are too bare to print. tests/lit/session/handles.py has real objects. */
static void any_address_gives_a_text(scene *s) {
    const struct {
        uint64_t object;
        const char *text;
    } cases[] = {{0x20001, "<unreadable at 0x20001>"}, {0x10000, "<unreadable at 0x10000>"}};
    pyu_error error;
    pyu_inspector *inspector = inspect(s);
    const pyu_catalog *catalog = pyu_snapshot_catalog(pyu_inspector_snapshot(inspector));
    for (size_t i = 0; i < PYU_COUNT_OF(cases); i++) {
        uint32_t text = PYU_NONE;
        assert_true(pyu_inspector_read_value(inspector, cases[i].object, &text, &error));
        const uint64_t *bounds = &catalog->string_starts[text];
        assert_int_equal(bounds[1] - bounds[0], strlen(cases[i].text));
        assert_memory_equal(catalog->text + bounds[0], cases[i].text, strlen(cases[i].text));
    }
    assert_false(thread_at(inspector, 0)->has_stack);
    pyu_inspector_destroy(inspector);
}

static void unreadable_frame_is_not_taken_for_a_missing_variable(scene *s) {
    pyu_error error;
    uint64_t object = 0;
    pyu_inspector *inspector = inspect(s);
    assert_false(pyu_inspector_find_variable(inspector, 0x10000, "x", &object, &error));
    assert_int_equal(error.status, PYU_UNREADABLE);
    assert_string_equal(read_stack(s, inspector, 0), GOOD_STACK);
    pyu_inspector_destroy(inspector);
}

static void runtime_is_current_only_while_it_runs(scene *s) {
    open_runtime(s);
    add_good_thread(s, s->py.interpreter);
    assert_true(pyu_runtime_is_current(s->runtime));

    FAKE_SET(&s->py, s->py.runtime, runtime_finalizing, s->thread);
    assert_false(pyu_runtime_is_current(s->runtime));
    FAKE_SET(&s->py, s->py.runtime, runtime_finalizing, 0);
    assert_true(pyu_runtime_is_current(s->runtime));

    fake_mapping_at(&s->py.memory, s->py.runtime)->absent = true;
    assert_false(pyu_runtime_is_current(s->runtime));
}

static void runtime_of_another_release_is_not_current(scene *s) {
    fake_set_version(&s->py, open_runtime(s)->version + 0x100);
    assert_false(pyu_runtime_is_current(s->runtime));
}

static void runtime_that_was_starting_is_not_current(scene *s) {
    FAKE_SET_SIZED(&s->py, s->py.runtime, runtime_initialized, 0, 4);
    assert_int_equal(open_runtime(s)->phase, PYU_PHASE_STARTING);
    FAKE_SET_SIZED(&s->py, s->py.runtime, runtime_initialized, 1, 4);
    assert_false(pyu_runtime_is_current(s->runtime));
}

static void gil_waiter_sleeps_on_the_condition(void **state) {
    (void)state;
    enum { CONDITION = 0x5000, WAIT_PRIVATE = 0x80, WAKE_PRIVATE = 0x81, TIMED_WAIT = 0x189 };
    assert_true(pyu_waits_for_gil(CONDITION, CONDITION, WAIT_PRIVATE));
    assert_true(pyu_waits_for_gil(CONDITION, CONDITION + 44, TIMED_WAIT));
    assert_false(pyu_waits_for_gil(CONDITION, CONDITION + 44, WAKE_PRIVATE));
    assert_false(pyu_waits_for_gil(CONDITION, CONDITION + 48, WAIT_PRIVATE));
    assert_false(pyu_waits_for_gil(CONDITION, CONDITION - 4, WAIT_PRIVATE));
    assert_false(pyu_waits_for_gil(0, 0, WAIT_PRIVATE));
}

int main(void) {
    const scene_test tests[] = {
        SCENE_TEST(one_stack_is_read_alone, NULL),
        SCENE_TEST(frames_keep_their_addresses, NULL),
        SCENE_TEST(wrong_index_is_refused_and_harms_nothing, is_newest),
        SCENE_TEST(only_the_chosen_frames_give_variables, NULL),
        SCENE_TEST(any_address_gives_a_text, NULL),
        SCENE_TEST(unreadable_frame_is_not_taken_for_a_missing_variable, is_newest),
        SCENE_TEST(runtime_is_current_only_while_it_runs, NULL),
        SCENE_TEST(runtime_of_another_release_is_not_current, NULL),
        SCENE_TEST(runtime_that_was_starting_is_not_current, NULL),
    };
    const struct CMUnitTest plain[] = {cmocka_unit_test(gil_waiter_sleeps_on_the_condition)};
    return run_scene_tests(tests, PYU_COUNT_OF(tests)) | cmocka_run_group_tests(plain, NULL, NULL);
}
