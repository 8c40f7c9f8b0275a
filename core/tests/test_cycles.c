/* A link that damage has turned back on itself ends a walk at once, and not at its limit. */
#include "collecting.h"

enum { FEW_POLLS = 4, LARGE_FRAME_SLOTS = 900, FRAMES_IN_A_CHUNK = 2 };

static int polls;

/* The library asks once in some hundred steps, so this counts work that a cache hides. */
static bool count_poll(void *context) {
    (void)context;
    polls++;
    return false;
}

static void assert_dropped(scene *s) {
    pyu_collector *collector = start_collector(s);
    pyu_tick tick = take_tick(collector, false);
    assert_int_equal(tick.accepted, 0);
    assert_int_equal(tick.rejected[PYU_FAULT_TORN] + tick.rejected[PYU_FAULT_CYCLE], 1);
    pyu_collector_destroy(collector);
}

static void exception_states(scene *s) {
    uint64_t item = fake_map(&s->py.memory, s->py.memory.page_size);
    FAKE_SET(&s->py, item, handler_previous, item + 64);
    FAKE_SET(&s->py, item + 64, handler_previous, item + 128);
    FAKE_SET(&s->py, item + 128, handler_previous, item + 64);
    FAKE_SET(&s->py, s->thread, thread_handler, item);
    s->target.cancelled = count_poll;
    polls = 0;
    const pyu_thread *thread = take_snapshot(s);
    assert_complete(s, thread, GOOD_STACK);
    assert_int_equal(thread->exception, PYU_EXCEPTION_UNREADABLE);
    assert_in_range(polls, 0, FEW_POLLS);
}

/* Returns the first frame of the new chunk. */
static uint64_t call_into_a_new_chunk(scene *s) {
    uint64_t chunk = FAKE_GET(&s->py, s->thread, thread_chunk), frame = 0;
    while (FAKE_GET(&s->py, s->thread, thread_chunk) == chunk)
        frame = fake_call(&s->py, s->thread, fake_code(&s->py, "big", 1, LARGE_FRAME_SLOTS), 1);
    return frame;
}

/* Of three chunks, the second becomes its own predecessor. Returns the newest frame. */
static uint64_t loop_a_chunk(scene *s) {
    call_into_a_new_chunk(s);
    uint64_t second = FAKE_GET(&s->py, s->thread, thread_chunk);
    fake_store(&s->py.memory, second, FAKE_CHUNK_PREVIOUS, second, 8);
    return call_into_a_new_chunk(s);
}

static void chunks_of_a_running_thread(scene *s) {
    loop_a_chunk(s);
    assert_dropped(s);
}

static void chunks_that_are_salvaged(scene *s) {
    FAKE_SET(&s->py, loop_a_chunk(s), frame_previous, 0x1000);
    const pyu_thread *thread = take_snapshot(s);
    assert_fault(thread, PYU_FAULT_UNREADABLE);
    assert_int_equal(thread->frame_count, 1 + FRAMES_IN_A_CHUNK);
}

static void generators_of_a_running_thread(scene *s) {
    uint64_t frame = fake_resume_generator(&s->py, s->thread, fake_code(&s->py, "items", 7, 1), 2);
    fake_call(&s->py, s->thread, fake_code(&s->py, "leaf", 9, 1), 1);
    FAKE_SET(&s->py, frame, frame_previous, frame);
    assert_dropped(s);
}

int main(void) {
    static const scene_test tests[] = {
        SCENE_TEST(exception_states, NULL),
        SCENE_TEST(chunks_of_a_running_thread, has_chunks),
        SCENE_TEST(chunks_that_are_salvaged, has_chunks),
        SCENE_TEST(generators_of_a_running_thread, has_chunks),
    };
    return run_scene_tests(tests, PYU_COUNT_OF(tests));
}
