/* A failed allocation gives an error and leaks nothing. programs/starve.c has values and tasks. */
#include "exercises.h"
#include "harness.h"
#include "profile/profile.h"

#include <unistd.h>

enum { DEEP = 40, SPILLING_RUNS = 40000 };

static void opening_a_runtime(scene *s) {
    subject fake = {.target = &s->target};
    assert_true(fail_each_allocation(exercise_runtime, &fake));
    s->target.lookup = NULL; /* so that it searches */
    assert_true(fail_each_allocation(exercise_runtime, &fake));
}

/* Beside the main thread: a deep one, a broken one, and one in another interpreter. */
static subject crowd(scene *s) {
    uint64_t deep = add_good_thread(s, s->py.interpreter);
    for (int32_t depth = 0; depth < DEEP; depth++)
        fake_call(&s->py, deep, fake_code(&s->py, "deep", depth + 1, 100), 1);
    fake_resume_generator(&s->py, deep, fake_code(&s->py, "items", 7, 1), 2);
    uint64_t broken = add_good_thread(s, s->py.interpreter);
    uint64_t frame = fake_call(&s->py, broken, fake_code(&s->py, "lost", 9, 1), 1);
    FAKE_SET(&s->py, frame, frame_previous, 0x1000);
    add_good_thread(s, fake_add_interpreter(&s->py, 1));
    fake_take_gil(&s->py, s->thread);
    open_runtime(s);
    return (subject){.runtime = s->runtime,
                     .snapshot = {.struct_size = sizeof(pyu_snapshot_options)}};
}

static void taking_a_snapshot(scene *s) {
    subject fake = crowd(s);
    fake.snapshot.variable_frames = 2;
    assert_true(fail_each_allocation(exercise_snapshot, &fake));
}

static void ticking(scene *s) {
    subject fake = crowd(s);
    assert_true(fail_each_allocation(exercise_collector, &fake));
}

static void ticking_exactly(scene *s) {
    pyu_error error;
    pyu_process *process = NULL;
    if (!pyu_process_open((uint64_t)getpid(), &process, &error)) {
        assert_int_equal(error.status, PYU_UNSUPPORTED); /* a build without the direct reader */
        return;
    }
    /* Both pass for this process's main thread. An id would be looked up in /proc, through a cache
     * that rightly goes on without memory. */
    uint64_t other = add_good_thread(s, s->py.interpreter);
    FAKE_SET(&s->py, other, thread_pthread, FAKE_GET(&s->py, s->thread, thread_pthread));
    FAKE_SET(&s->py, other, thread_tid, 0);
    FAKE_SET(&s->py, s->thread, thread_tid, 0);
    fake_resume_generator(&s->py, other, fake_code(&s->py, "items", 7, 1), 2);
    fake_take_gil(&s->py, s->thread);
    open_runtime(s);
    subject fake = {.runtime = s->runtime, .sampling.process = process};
    assert_true(fail_each_allocation(exercise_collector, &fake));
    fake.sampling.tasks = PYU_TASKS_ALL;
    assert_true(fail_each_allocation(exercise_collector, &fake));
    pyu_process_destroy(process);
}

static void sampling_with_native_frames(scene *s) {
    open_runtime(s);
    const pyu_thread *main_thread = take_snapshot(s);
    pyu_thread_id id = {main_thread->tid, main_thread->pthread};
    subject fake = {.runtime = s->runtime,
                    .sampling = {.unwind = unwind_two_frames, .threads = &id, .thread_count = 1}};
    assert_true(fail_each_allocation(exercise_sampler, &fake));
}

static bool fill_profile(pyu_profile *profile, pyu_error *error) {
    uint32_t threads[2], nodes[2];
    for (uint32_t i = 0; i < 2; i++) {
        if (!pyu_profile_add_thread(profile, (pyu_profile_thread){.tid = i}, &threads[i], error) ||
            !pyu_profile_node(profile, PYU_NONE, i, &nodes[i], error))
            return false;
    }
    for (uint64_t i = 0; i < SPILLING_RUNS; i++) {
        if (!pyu_profile_add_sample(profile, threads[i % 2], nodes[i / 2 % 2], i << 20, true,
                                    error))
            return false;
    }
    return pyu_profile_seal(profile, error);
}

static bool exercise_timeline(void *context, uint64_t *digest, pyu_error *error) {
    (void)context;
    pyu_profile *profile = NULL;
    bool ok = pyu_profile_create(&profile, error) && fill_profile(profile, error);
    if (ok) { /* the order may be lost, and then says so; the counts may not */
        const pyu_profile_view *view = pyu_profile_describe(profile);
        assert_int_equal(view->count_count, 4);
        for (size_t i = 0; i < view->count_count; i++)
            assert_int_equal(view->counts[i].samples, SPILLING_RUNS / 4);
        assert_true(view->order_problem || profile->timeline.spool.size > 0);
        ok = digest_profile(profile, digest, error);
        assert_false(ok && view->order_problem);
    }
    pyu_profile_destroy(profile);
    return ok;
}

static void spooling_a_timeline(void **state) {
    (void)state;
    assert_true(fail_each_allocation(exercise_timeline, NULL));
}

/* The sanitizers make this so slow that one layout has to do. */
static bool is_affordable(const pyu_layout *layout) {
    return !IS_SANITIZED || is_newest(layout);
}

int main(void) {
    const scene_test tests[] = {
        SCENE_TEST(opening_a_runtime, is_affordable),
        SCENE_TEST(taking_a_snapshot, is_affordable),
        SCENE_TEST(ticking, is_affordable),
        SCENE_TEST(ticking_exactly, is_affordable),
        SCENE_TEST(sampling_with_native_frames, is_affordable),
    };
    const struct CMUnitTest plain[] = {cmocka_unit_test(spooling_a_timeline)};
    return run_scene_tests(tests, PYU_COUNT_OF(tests)) | cmocka_run_group_tests(plain, NULL, NULL);
}
