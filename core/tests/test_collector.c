/* What a read of a running target refuses, and what it does not need to read. */
#include "collecting.h"

#define WITHOUT_INNER "middle app.py:280, outer app.py:140"
enum { WARM_TICKS = 3, MAX_READS = 80, CHUNK_FILLING_SLOTS = 2030 };

/* Calls `act` before each read, once `countdown` reads have passed. */
typedef struct race {
    scene *scene;
    void (*act)(struct race *race);
    int64_t countdown, acts;
    uint64_t subject, code;
} race;

static void before_read(fake_memory *memory, uint64_t address, size_t size) {
    (void)address, (void)size;
    race *r = memory->hook_context;
    if (r->countdown-- <= 0) {
        r->act(r);
        r->acts++;
    }
}

static pyu_tick take_raced_tick(pyu_collector *collector, race r) {
    fake_memory *memory = &r.scene->py.memory;
    memory->hook_context = &r;
    memory->before_read = before_read;
    pyu_tick tick = take_tick(collector, false);
    memory->before_read = NULL;
    memory->hook_context = NULL;
    return tick;
}

static pyu_collector *start_warm_collector(scene *s, uint32_t stacks) {
    pyu_collector *collector = start_collector(s);
    for (int i = 0; i < WARM_TICKS; i++)
        assert_int_equal(take_tick(collector, false).accepted, stacks);
    return collector;
}

/* The main thread's stack is refused, or else is `possible`. Another thread loses nothing. */
static void assert_refused_or(scene *s, const char *possible) {
    uint64_t other = fake_add_thread(&s->py, s->py.interpreter);
    fake_call_from_c(&s->py, other, fake_code(&s->py, "other", 1, 1), 0);
    fake_take_gil(&s->py, s->thread);
    pyu_collector *collector = start_collector(s);
    uint64_t refused = 0;
    for (int i = 0; i < WARM_TICKS; i++)
        refused += take_tick(collector, false).has_drops;
    pyu_profile *profile = finish_collector(collector);
    assert_int_equal(samples_of(s, profile, "other app.py:1"), WARM_TICKS);
    assert_int_equal(refused + (possible ? samples_of(s, profile, possible) : 0), WARM_TICKS);
    pyu_profile_destroy(profile);
}

static void caller_must_be_parked_on_a_call(scene *s) {
    fake_move(&s->py, s->middle, FAKE_PLAIN_UNIT);
    assert_refused_or(s, "middle app.py:400, outer app.py:140");
}

static void generator_must_be_parked_on_a_call(scene *s) {
    fake_move(&s->py, s->inner, FAKE_RESUME_UNIT);
    fake_resume_generator(&s->py, s->thread, fake_code(&s->py, "items", 1, 1), FAKE_PLAIN_UNIT);
    fake_call(&s->py, s->thread, fake_code(&s->py, "leaf", 1, 1), 0);
    assert_refused_or(s, NULL);
}

static void frames_must_adjoin(scene *s) {
    FAKE_SET(&s->py, s->thread, thread_chunk_top,
             FAKE_GET(&s->py, s->thread, thread_chunk_top) + 256);
    fake_call(&s->py, s->thread, fake_code(&s->py, "astray", 1, 1), 0);
    assert_refused_or(s, NULL);
}

static void callee_must_link_to_its_neighbour(scene *s) {
    FAKE_SET(&s->py, s->inner, frame_previous, s->outer);
    assert_refused_or(s, WITHOUT_INNER);
}

static void top_frame_must_be_alive(scene *s) {
    fake_end_frame(&s->py, s->inner);
    FAKE_SET_SIZED(&s->py, s->middle, frame_stack_depth, -1, 4);
    assert_refused_or(s, WITHOUT_INNER);
}

static void instruction_must_lie_in_its_code(scene *s) {
    fake_move(&s->py, s->inner, FAKE_CODE_UNITS);
    assert_refused_or(s, has_chunks(&s->py.layout) ? WITHOUT_INNER : NULL);
}

static void top_frame_whose_code_is_gone_is_not_passed_over(scene *s) {
    FAKE_SET(&s->py, FAKE_GET(&s->py, s->inner, frame_code) & ~UINT64_C(3), object_type, 0);
    assert_refused_or(s, NULL);
}

static void generator_must_be_running(scene *s) {
    const pyu_layout *layout = &s->py.layout;
    uint64_t frame = fake_resume_generator(&s->py, s->thread, fake_code(&s->py, "items", 1, 1), 0);
    FAKE_SET_SIZED(&s->py, frame - (uint64_t)layout->generator_frame, generator_state,
                   layout->generator_running_state - 1, 1);
    assert_refused_or(s, NULL);
}

static void change_a_local(race *r) {
    FAKE_SET(&r->scene->py, r->subject, frame_locals, r->acts);
}

static void generator_must_be_confirmed(scene *s) {
    uint64_t frame = fake_resume_generator(&s->py, s->thread, fake_code(&s->py, "items", 1, 1), 0);
    fake_call(&s->py, s->thread, fake_code(&s->py, "leaf", 1, 1), 0);
    fake_take_gil(&s->py, s->thread);
    pyu_collector *collector = start_collector(s);
    pyu_tick tick =
        take_raced_tick(collector, (race){.scene = s, .act = change_a_local, .subject = frame});
    assert_int_equal(tick.rejected[PYU_FAULT_UNCONFIRMED], 1);
    assert_int_equal(take_tick(collector, false).accepted, 1);
    pyu_collector_destroy(collector);
}

/* The callee returns, which frees its chunk, and the next line's callee gets the same address. */
static void replace_chunk(race *r) {
    fake_python *py = &r->scene->py;
    fake_mapping_at(&py->memory, r->subject)->absent = r->acts == 0;
    if (r->acts == 1) {
        fake_move(py, r->scene->inner, 4);
        FAKE_SET(py, r->subject, frame_code, r->code);
        fake_move(py, r->subject, 0);
    }
}

static void chunk_may_vanish_and_come_back(scene *s) {
    fake_python *py = &s->py;
    uint64_t first = fake_code(py, "first", 1, CHUNK_FILLING_SLOTS);
    uint64_t second = fake_code(py, "second", 1, CHUNK_FILLING_SLOTS);
    uint64_t frame = fake_call(py, s->thread, first, 0);
    fake_take_gil(py, s->thread);
    uint64_t refused = 0;
    for (uint32_t i = 0; i < 2 * MAX_READS; i++) {
        pyu_collector *collector = i % 2 ? start_warm_collector(s, 1) : start_collector(s);
        pyu_tick tick =
            take_raced_tick(collector, (race){s, replace_chunk, i / 2, 0, frame, second});
        refused += tick.has_drops;
        fake_mapping_at(&py->memory, frame)->absent = false;
        fake_move(py, s->inner, 3);
        FAKE_SET(py, frame, frame_code, first);
        fake_move(py, frame, 0);
        assert_int_equal(take_tick(collector, false).accepted, 1);
        pyu_profile *profile = finish_collector(collector);
        assert_int_equal(
            samples_of(s, profile, "first app.py:1, " GOOD_STACK) +
                samples_of(s, profile, "second app.py:1, inner app.py:460, " WITHOUT_INNER),
            i % 2 * WARM_TICKS + tick.accepted + 1);
        pyu_profile_destroy(profile);
    }
    assert_true(refused > 0);
}

static void exit_thread(race *r) {
    static const uint8_t freed[PYU_MAX_EXTENT];
    if (r->acts)
        return;
    fake_take_gil(&r->scene->py, r->subject);
    fake_unlink_thread(&r->scene->py, r->subject);
    fake_write(&r->scene->py.memory, r->subject, freed, sizeof freed);
}

static void exiting_thread_costs_the_others_nothing(scene *s) {
    fake_python *py = &s->py;
    uint64_t code = fake_code(py, "leaver", 1, 1);
    for (uint32_t i = 0; i < 2 * MAX_READS; i++) {
        race r = {.scene = s,
                  .act = exit_thread,
                  .countdown = i / 2,
                  .subject = fake_add_thread(py, py->interpreter)};
        fake_call_from_c(py, r.subject, code, 0);
        uint64_t newer = add_good_thread(s, py->interpreter);
        fake_take_gil(py, r.subject);
        pyu_collector *collector = i % 2 ? start_warm_collector(s, 3) : start_collector(s);
        take_raced_tick(collector, r);
        if (FAKE_GET(py, r.subject, thread_interp))
            exit_thread(&r);
        pyu_tick after = take_tick(collector, false);
        assert_true(after.accepted == 2 && !after.has_drops);
        pyu_profile *profile = finish_collector(collector);
        assert_int_equal(samples_of(s, profile, GOOD_STACK), 2 * (i % 2 * WARM_TICKS + 2));
        pyu_profile_destroy(profile);
        fake_unlink_thread(py, newer);
    }
}

static void lost_threads_are_counted(scene *s) {
    add_good_thread(s, s->py.interpreter);
    add_good_thread(s, s->py.interpreter);
    pyu_collector *collector = start_warm_collector(s, 3);
    for (int i = 0; i < 4; i++) {
        bool is_blind = i < 2;
        for (size_t k = 0; k < s->py.memory.mappings.count; k++)
            s->py.memory.mappings.items[k].absent = is_blind;
        pyu_tick tick = take_tick(collector, i % 2);
        assert_int_equal(tick.accepted, is_blind ? 0 : 3);
        assert_int_equal(tick.rejected[PYU_FAULT_UNREADABLE], is_blind ? 3 : 0);
        assert_int_equal(tick.lost_threads, is_blind);
    }
    pyu_collector_destroy(collector);
}

static void thread_without_frames_costs_the_others_nothing(scene *s) {
    fake_take_gil(&s->py, fake_add_thread(&s->py, s->py.interpreter));
    add_good_thread(s, s->py.interpreter);
    pyu_collector *collector = start_collector(s);
    for (int i = 0; i < 2 * WARM_TICKS; i++) {
        pyu_tick tick = take_tick(collector, i % 2);
        assert_true(tick.accepted == 2 && tick.empty == 1 && !tick.has_drops);
    }
    pyu_collector_destroy(collector);
}

static void count_read(fake_memory *memory, uint64_t address, size_t size) {
    (void)address, (void)size;
    ++*(size_t *)memory->hook_context;
}

static size_t reads_in_a_tick(scene *s, pyu_collector *collector, uint32_t stacks) {
    size_t reads = 0;
    s->py.memory.hook_context = &reads;
    s->py.memory.before_read = count_read;
    assert_int_equal(take_tick(collector, false).accepted, stacks);
    s->py.memory.before_read = NULL;
    s->py.memory.hook_context = NULL;
    return reads;
}

static size_t reads_at_rest(scene *s, pyu_collector *collector, uint32_t stacks) {
    for (int i = 0; i < 40; i++) /* past the warming up, and between two tries for names */
        take_tick(collector, false);
    return reads_in_a_tick(s, collector, stacks);
}

static void quiet_threads_are_not_read(scene *s) {
    enum { QUIET = 10 };
    fake_take_gil(&s->py, s->thread);
    pyu_collector *collector = start_collector(s);
    size_t alone = reads_at_rest(s, collector, 1);
    uint64_t quiet = 0;
    for (int i = 0; i < QUIET; i++)
        quiet = add_good_thread(s, s->py.interpreter);
    assert_int_equal(reads_at_rest(s, collector, 1 + QUIET), alone);

    /* The GIL is back where it was by the next tick. */
    fake_take_gil(&s->py, quiet);
    fake_call(&s->py, quiet, fake_code(&s->py, "woken", 1, 1), 0);
    fake_take_gil(&s->py, s->thread);
    assert_true(reads_in_a_tick(s, collector, 1 + QUIET) > alone + QUIET);
    pyu_profile *profile = finish_collector(collector);
    assert_int_equal(samples_of(s, profile, "woken app.py:1, " GOOD_STACK), 1);
    pyu_profile_destroy(profile);
}

static void only_a_moving_thread_is_on_an_edge(scene *s) {
    fake_take_gil(&s->py, s->thread);
    pyu_collector *collector = start_warm_collector(s, 1);
    fake_move(&s->py, s->inner, FAKE_PLAIN_UNIT);
    assert_false(take_tick(collector, false).is_on_edge);
    fake_move(&s->py, s->inner, FAKE_RETURN_UNIT);
    assert_true(take_tick(collector, false).is_on_edge);
    assert_false(take_tick(collector, false).is_on_edge);
    pyu_collector_destroy(collector);
}

/* The first copy has the callee of another line. Every later one shows this line's own. */
static void put_back_the_true_callee(race *r) {
    FAKE_SET(&r->scene->py, r->scene->inner, frame_code, r->code);
    FAKE_SET(&r->scene->py, r->scene->inner, frame_instruction, r->subject);
}

static void first_sighting_of_a_call_is_not_believed(scene *s) {
    race r = {.scene = s,
              .act = put_back_the_true_callee,
              .code = FAKE_GET(&s->py, s->inner, frame_code),
              .subject = FAKE_GET(&s->py, s->inner, frame_instruction)};
    uint64_t stray = fake_code(&s->py, "stray", 1, 6);
    fake_take_gil(&s->py, s->thread);
    for (; r.countdown < MAX_READS; r.countdown++) {
        FAKE_SET(&s->py, s->inner, frame_code, stray);
        fake_move(&s->py, s->inner, 0);
        pyu_collector *collector = start_collector(s);
        pyu_tick tick = take_raced_tick(collector, r);
        pyu_profile *profile = finish_collector(collector);
        bool was_believed = samples_of(s, profile, "stray app.py:1, " WITHOUT_INNER) > 0;
        pyu_profile_destroy(profile);
        if (tick.rejected[PYU_FAULT_UNCONFIRMED])
            return;
        assert_false(was_believed);
    }
    fail_msg("no moment of change made the first read unconfirmed");
}

/* A stray callee is confirmed once. When it next shows in a single read, it is still doubted. */
static void one_confirmation_does_not_prove_a_call(scene *s) {
    enum { SIGHTINGS = 400 };
    race r = {.scene = s,
              .act = put_back_the_true_callee,
              .code = FAKE_GET(&s->py, s->inner, frame_code),
              .subject = FAKE_GET(&s->py, s->inner, frame_instruction)};
    uint64_t stray = fake_code(&s->py, "stray", 1, 6);
    fake_take_gil(&s->py, s->thread);
    pyu_collector *collector = start_collector(s);
    uint32_t refused = 0;
    for (r.countdown = MAX_READS; r.countdown > 0 && !refused;
         r.countdown = r.countdown == MAX_READS ? 1 : r.countdown + 1) {
        put_back_the_true_callee(&r);
        for (uint32_t i = 0; i < SIGHTINGS; i++) {
            fake_move(&s->py, s->middle, 1 + i % 2);
            take_tick(collector, false);
        }
        FAKE_SET(&s->py, s->inner, frame_code, stray);
        fake_move(&s->py, s->inner, 0);
        refused = take_raced_tick(collector, r).rejected[PYU_FAULT_UNCONFIRMED];
        assert_true(r.countdown != MAX_READS - 1);
    }
    assert_int_equal(refused, 1);
    pyu_collector_destroy(collector);
}

static bool has_gil(const pyu_layout *layout) {
    return !layout->free_threaded;
}

int main(void) {
    static const scene_test tests[] = {
        SCENE_TEST(caller_must_be_parked_on_a_call, has_chunks),
        SCENE_TEST(generator_must_be_parked_on_a_call, has_chunks),
        SCENE_TEST(frames_must_adjoin, has_chunks),
        SCENE_TEST(callee_must_link_to_its_neighbour, has_chunks),
        SCENE_TEST(top_frame_must_be_alive, has_chunks),
        SCENE_TEST(instruction_must_lie_in_its_code, NULL),
        SCENE_TEST(top_frame_whose_code_is_gone_is_not_passed_over, NULL),
        SCENE_TEST(generator_must_be_running, has_chunks),
        SCENE_TEST(generator_must_be_confirmed, has_chunks),
        SCENE_TEST(chunk_may_vanish_and_come_back, has_chunks),
        SCENE_TEST(exiting_thread_costs_the_others_nothing, NULL),
        SCENE_TEST(lost_threads_are_counted, NULL),
        SCENE_TEST(thread_without_frames_costs_the_others_nothing, NULL),
        SCENE_TEST(quiet_threads_are_not_read, has_gil),
        SCENE_TEST(first_sighting_of_a_call_is_not_believed, has_chunks),
        SCENE_TEST(one_confirmation_does_not_prove_a_call, has_chunks),
        SCENE_TEST(only_a_moving_thread_is_on_an_edge, has_chunks),
    };
    return run_scene_tests(tests, PYU_COUNT_OF(tests));
}
