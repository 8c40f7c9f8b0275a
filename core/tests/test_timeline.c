/* The order in time: what ends a run, and what a spool keeps or loses. */
#include "collecting.h"
#include "profile/profile.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum { THREADS = 5, SAMPLES = 60000, MILLISECOND = 1000000 };

typedef PYU_ARRAY(pyu_run) run_list;

static run_list runs_of(const pyu_profile *profile, uint32_t thread) {
    run_list list = {0};
    pyu_error error;
    pyu_runs *runs = NULL;
    const pyu_run *batch = NULL;
    assert_true(pyu_runs_open(profile, thread, &runs, &error));
    for (size_t count = 1; count;) {
        assert_true(pyu_runs_next(runs, &batch, &count, &error));
        for (size_t i = 0; i < count; i++)
            assert_true(PYU_PUSH(list, batch[i]));
    }
    pyu_runs_destroy(runs);
    return list;
}

/* Runs are spelled "SAMPLES@FIRST-LAST ", in milliseconds. */
static void assert_runs(const pyu_profile *profile, uint32_t thread, const char *wanted) {
    char text[256] = "";
    run_list runs = runs_of(profile, thread);
    for (size_t i = 0; i < runs.count; i++) {
        const pyu_run *run = &runs.items[i];
        size_t used = strlen(text);
        (void)snprintf(text + used, sizeof text - used, "%d@%d-%d ", (int)run->samples,
                       (int)(run->first / MILLISECOND), (int)(run->last / MILLISECOND));
    }
    free(runs.items);
    assert_string_equal(text, wanted);
}

static void tick_at(pyu_collector *collector, uint64_t milliseconds) {
    pyu_error error;
    pyu_tick tick;
    assert_true(pyu_collector_read(collector, true, &tick, &error));
    assert_true(pyu_collector_record(collector, milliseconds * MILLISECOND, &error));
}

static void a_change_a_lost_stack_or_a_stall_ends_a_run(scene *s) {
    add_good_thread(s, s->py.interpreter);
    fake_take_gil(&s->py, s->thread);
    pyu_collector *collector = start_collector(s);
    tick_at(collector, 500);
    tick_at(collector, 501);
    fake_move(&s->py, s->inner, 4);
    tick_at(collector, 502);
    fake_move(&s->py, s->outer, 30000); /* outside its code */
    tick_at(collector, 503);
    fake_move(&s->py, s->outer, 1);
    tick_at(collector, 504);
    tick_at(collector, 505);
    tick_at(collector, 900);
    tick_at(collector, 901);
    pyu_profile *profile = finish_collector(collector);
    uint32_t busy = pyu_profile_describe(profile)->threads[0].is_main ? 0 : 1;
    assert_runs(profile, busy, "2@0-1 1@2-2 2@4-5 2@400-401 ");
    assert_runs(profile, 1 - busy, "6@0-5 2@400-401 ");
    pyu_profile_destroy(profile);
}

/* Thread N changes its stack every 8^N samples. */
static pyu_profile *build_long_profile(void) {
    pyu_error error;
    pyu_profile *profile = NULL;
    uint32_t thread = 0;
    assert_true(pyu_profile_create(&profile, &error));
    for (int i = 0; i < THREADS; i++)
        assert_true(pyu_profile_add_thread(profile, (pyu_profile_thread){0}, &thread, &error));
    for (uint32_t i = 0; i < SAMPLES; i++) {
        for (thread = 0; thread < THREADS; thread++) {
            uint32_t node = (i >> 3 * thread) % 3;
            assert_true(pyu_profile_add_sample(profile, thread, node, (uint64_t)i * MILLISECOND,
                                               true, &error));
        }
        assert_true(profile->timeline.waiting_bytes <= 1 << 16);
    }
    assert_true(pyu_profile_seal(profile, &error));
    return profile;
}

static void spooled_runs_come_back_in_order(void **state) {
    (void)state;
    pyu_profile *profile = build_long_profile();
    int descriptor = profile->timeline.spool.descriptor;
    assert_int_equal(fcntl(descriptor, F_GETFD), FD_CLOEXEC);
    for (uint32_t thread = 0; thread < THREADS; thread++) {
        run_list runs = runs_of(profile, thread);
        uint64_t done = 0;
        for (size_t i = 0; i < runs.count; done += runs.items[i++].samples) {
            const pyu_run *run = &runs.items[i];
            assert_int_equal(run->thread, thread);
            assert_int_equal(run->node, i % 3);
            assert_int_equal(run->samples, pyu_min(1U << 3 * thread, SAMPLES - done));
            assert_int_equal(run->first, done * MILLISECOND);
            assert_int_equal(run->last, (done + run->samples - 1) * MILLISECOND);
        }
        assert_int_equal(done, SAMPLES);
        free(runs.items);
    }
    pyu_profile_destroy(profile);
    assert_int_equal(fcntl(descriptor, F_GETFD), -1);
}

static void assert_only_order_lost(pyu_profile *profile, const char *cause) {
    const pyu_profile_view *view = pyu_profile_describe(profile);
    assert_true(view->order_problem && strstr(view->order_problem, cause));
    uint64_t samples = 0;
    for (size_t i = 0; i < view->count_count; i++)
        samples += view->counts[i].samples;
    assert_int_equal(samples, THREADS * SAMPLES);
    pyu_error error;
    pyu_runs *runs = NULL;
    assert_false(pyu_runs_open(profile, 0, &runs, &error));
    assert_int_equal(profile->timeline.spool.descriptor, -1);
    pyu_profile_destroy(profile);
}

static void a_spool_that_fills_up_costs_no_counts(void **state) {
    (void)state;
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, before.rlim_max}), 0);
    pyu_profile *profile = build_long_profile();
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_only_order_lost(profile, "cannot write a temporary file");
}

static void the_spool_leaves_no_file_and_needs_no_folder(void **state) {
    (void)state;
    char folder[] = "spool-XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(setenv("TMPDIR", folder, 1), 0);
    pyu_profile *profile = build_long_profile();
    assert_null(pyu_profile_describe(profile)->order_problem);
    assert_int_equal(rmdir(folder), 0);
    pyu_profile_destroy(profile);

    profile = build_long_profile();
    assert_int_equal(unsetenv("TMPDIR"), 0);
    assert_only_order_lost(profile, folder);
}

int main(void) {
    const scene_test scenes[] = {SCENE_TEST(a_change_a_lost_stack_or_a_stall_ends_a_run, NULL)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spooled_runs_come_back_in_order),
        cmocka_unit_test(a_spool_that_fills_up_costs_no_counts),
        cmocka_unit_test(the_spool_leaves_no_file_and_needs_no_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) ||
           run_scene_tests(scenes, PYU_COUNT_OF(scenes));
}
