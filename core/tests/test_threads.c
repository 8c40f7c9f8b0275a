/* Listing threads and interpreters, whatever is wrong with some of them. */
#include "harness.h"

static void assert_good_threads(scene *s, const uint64_t *threads, size_t count) {
    take_snapshot(s);
    assert_int_equal(pyu_snapshot_thread_count(s->snapshot), count);
    for (size_t i = 0; i < count; i++) {
        const pyu_thread *thread = pyu_snapshot_thread(s->snapshot, i);
        assert_int_equal(thread->pthread, threads[i]);
        assert_complete(s, thread, GOOD_STACK);
    }
}

static void threads_come_by_interpreter_and_age(scene *s) {
    uint64_t foreign = add_good_thread(s, fake_add_interpreter(&s->py, 5));
    const uint64_t threads[] = {s->thread, add_good_thread(s, s->py.interpreter), foreign};
    assert_good_threads(s, threads, 3);
    assert_int_equal(pyu_snapshot_thread(s->snapshot, 2)->interpreter, 5);
    assert_false(pyu_snapshot_thread(s->snapshot, 1)->is_main);
}

static void thread_without_frames_is_complete(scene *s) {
    fake_add_thread(&s->py, s->py.interpreter);
    take_snapshot(s);
    assert_complete(s, pyu_snapshot_thread(s->snapshot, 1), "");
}

static void bad_thread_hides_no_other(scene *s) {
    uint64_t bad = add_good_thread(s, s->py.interpreter);
    FAKE_SET(&s->py, fake_call(&s->py, bad, fake_code(&s->py, "lost", 1, 1), 0), frame_code,
             0x10000);
    add_good_thread(s, s->py.interpreter);
    assert_complete(s, take_snapshot(s), GOOD_STACK);
    assert_fault(pyu_snapshot_thread(s->snapshot, 1), PYU_FAULT_UNREADABLE);
    assert_complete(s, pyu_snapshot_thread(s->snapshot, 2), GOOD_STACK);
}

static void broken_list_is_reported(scene *s) {
    uint64_t newer = add_good_thread(s, s->py.interpreter);
    const uint64_t links[] = {0x10000, newer, fake_allocate(&s->py, PYU_MAX_EXTENT)};
    const uint64_t threads[] = {s->thread, newer};
    for (size_t i = 0; i < PYU_COUNT_OF(links); i++) {
        FAKE_SET(&s->py, s->thread, thread_next, links[i]);
        assert_good_threads(s, threads, 2);
        assert_non_null(pyu_snapshot_problem(s->snapshot));
    }
}

static void threads_beyond_a_break_are_found(scene *s) {
    /* Where the interpreter does not name its main thread, the GIL's last holder is the way in. */
    if (!pyu_has(s->py.layout.interp_main_thread)) {
        uint64_t gil = pyu_has(s->py.layout.runtime_gil)
                           ? s->py.runtime + (uint64_t)s->py.layout.runtime_gil
                           : FAKE_GET(&s->py, s->py.interpreter, interp_gil);
        FAKE_SET(&s->py, gil, gil_holder, s->thread);
    }
    uint64_t second = add_good_thread(s, s->py.interpreter);
    const uint64_t threads[] = {s->thread, second, add_good_thread(s, s->py.interpreter)};
    FAKE_SET(&s->py, threads[2], thread_next, 0x10000);
    assert_good_threads(s, threads, 3);
    assert_non_null(pyu_snapshot_problem(s->snapshot));
}

static void broken_interpreter_list_keeps_the_main_one(scene *s) {
    uint64_t other = fake_add_interpreter(&s->py, 1);
    const uint64_t threads[] = {s->thread, add_good_thread(s, other)};
    FAKE_SET(&s->py, other, interp_next, 0x10000);
    assert_good_threads(s, threads, 2);
    assert_non_null(pyu_snapshot_problem(s->snapshot));
}

static void snapshot_can_be_cancelled(scene *s) {
    for (int i = 0; i < 40; i++)
        add_good_thread(s, s->py.interpreter);
    open_runtime(s);
    s->py.memory.cancelled = true;
    pyu_error error;
    assert_false(pyu_snapshot_take(s->runtime, NULL, &s->snapshot, &error));
    assert_int_equal(error.status, PYU_CANCELLED);
    assert_null(s->snapshot);
    s->py.memory.cancelled = false;
    assert_complete(s, take_snapshot(s), GOOD_STACK);
}

int main(void) {
    static const scene_test tests[] = {
        SCENE_TEST(threads_come_by_interpreter_and_age, NULL),
        SCENE_TEST(thread_without_frames_is_complete, NULL),
        SCENE_TEST(bad_thread_hides_no_other, NULL),
        SCENE_TEST(broken_list_is_reported, NULL),
        SCENE_TEST(threads_beyond_a_break_are_found, NULL),
        SCENE_TEST(broken_interpreter_list_keeps_the_main_one, NULL),
        SCENE_TEST(snapshot_can_be_cancelled, NULL),
    };
    return run_scene_tests(tests, PYU_COUNT_OF(tests));
}
