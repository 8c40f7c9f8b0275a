/* Which chains of frames count as complete. */
#include "harness.h"

static bool has_base_frame(const pyu_layout *layout) {
    return pyu_has(layout->thread_base_frame);
}

static bool relies_on_counter(const pyu_layout *layout) {
    return pyu_has(layout->thread_calls_left) && !has_base_frame(layout);
}

static uint64_t newest_chunk(scene *s) {
    return FAKE_GET(&s->py, s->thread, thread_chunk);
}

/* Its frame needs a chunk of its own, which is four times the usual size. */
static uint64_t call_large(scene *s) {
    return fake_call(&s->py, s->thread, fake_code(&s->py, "large", 7, 7000), 0);
}

static void good_stack_is_complete(scene *s) {
    const pyu_thread *thread = take_snapshot(s);
    assert_complete(s, thread, GOOD_STACK);
    assert_int_equal(thread->checked_by,
                     has_base_frame(&s->py.layout) ? PYU_CHECK_BASE_FRAME : PYU_CHECK_CHAIN_END);
    assert_true(thread->is_main);
    assert_null(pyu_snapshot_problem(s->snapshot));
}

static void generators_and_calls_from_c_are_followed(scene *s) {
    fake_resume_generator(&s->py, s->thread, fake_code(&s->py, "items", 1, 2), 1);
    fake_call_from_c(&s->py, s->thread, fake_code(&s->py, "key", 2, 2), 7);
    assert_complete(s, take_snapshot(s), "key app.py:282, items app.py:41, " GOOD_STACK);
}

static void chain_that_ends_early_is_incomplete(scene *s) {
    FAKE_SET(&s->py, s->middle, frame_previous, 0);
    const pyu_thread *thread = take_snapshot(s);
    assert_fault(thread, PYU_FAULT_NO_BASE_FRAME);
    assert_string_equal(stack_text(s, thread), "inner app.py:420, middle app.py:280");
}

static void chain_that_ends_at_an_inner_entry_is_incomplete(scene *s) {
    uint64_t entry = fake_call_from_c(&s->py, s->thread, fake_code(&s->py, "key", 2, 2), 0);
    if (s->py.layout.has_entry_frames)
        entry = FAKE_GET(&s->py, entry, frame_previous);
    FAKE_SET(&s->py, entry, frame_previous, 0);
    assert_fault(take_snapshot(s), PYU_FAULT_NO_BASE_FRAME);
}

static void chain_that_misses_the_base_frame_is_incomplete(scene *s) {
    FAKE_SET(&s->py, FAKE_GET(&s->py, s->outer, frame_previous), frame_previous, 0);
    assert_fault(take_snapshot(s), PYU_FAULT_NO_BASE_FRAME);
}

static void chain_that_jumps_to_the_base_frame_is_incomplete(scene *s) {
    FAKE_SET(&s->py, s->middle, frame_previous, FAKE_GET(&s->py, s->thread, thread_base_frame));
    assert_fault(take_snapshot(s), PYU_FAULT_TORN);
}

static void chain_that_disagrees_with_the_counter_is_incomplete(scene *s) {
    uint64_t left = FAKE_GET(&s->py, s->thread, thread_calls_left);
    FAKE_SET_SIZED(&s->py, s->thread, thread_calls_left, left - 2, 4);
    assert_fault(take_snapshot(s), PYU_FAULT_NO_BASE_FRAME);
}

static void count_of_one_more_is_accepted_only_in_a_running_thread(scene *s) {
    uint64_t left = FAKE_GET(&s->py, s->thread, thread_calls_left);
    FAKE_SET_SIZED(&s->py, s->thread, thread_calls_left, left - 1, 4);
    assert_fault(take_snapshot(s), PYU_FAULT_NO_BASE_FRAME);
    fake_take_gil(&s->py, s->thread);
    if (s->py.layout.free_threaded)
        FAKE_SET_SIZED(&s->py, s->thread, thread_attachment, 1, 4);
    assert_complete(s, take_snapshot(s), GOOD_STACK);
}

static void skipped_frame_is_noticed(scene *s) {
    FAKE_SET(&s->py, s->inner, frame_previous, s->outer);
    assert_fault(take_snapshot(s), PYU_FAULT_TORN);
}

static void unreadable_caller_keeps_the_frames_above(scene *s) {
    FAKE_SET(&s->py, s->inner, frame_previous, 0x10000);
    const pyu_thread *thread = take_snapshot(s);
    assert_fault(thread, PYU_FAULT_UNREADABLE);
    /* Chunks hold the callers too, and the reason says that those were not reached by links. */
    bool salvaged = has_chunks(&s->py.layout);
    assert_string_equal(stack_text(s, thread), salvaged ? GOOD_STACK : "inner app.py:420");
    assert_int_equal(strstr(thread->problem, "from #1 on") != NULL, salvaged);
}

static void cycle_is_incomplete(scene *s) {
    const uint64_t targets[] = {s->inner, s->middle};
    for (size_t i = 0; i < PYU_COUNT_OF(targets); i++) {
        FAKE_SET(&s->py, s->middle, frame_previous, targets[i]);
        assert_fault(take_snapshot(s), PYU_FAULT_CYCLE);
    }
}

static void cycle_of_generators_is_incomplete(scene *s) {
    uint64_t code = fake_code(&s->py, "items", 1, 2);
    uint64_t first = fake_resume_generator(&s->py, s->thread, code, 1);
    FAKE_SET(&s->py, first, frame_previous, fake_resume_generator(&s->py, s->thread, code, 2));
    assert_fault(take_snapshot(s), PYU_FAULT_CYCLE);
}

static void cycle_of_chunks_is_incomplete(scene *s) {
    call_large(s);
    fake_store(&s->py.memory, newest_chunk(s), FAKE_CHUNK_PREVIOUS, newest_chunk(s), 8);
    assert_int_not_equal(take_snapshot(s)->fault, PYU_FAULT_NONE);
}

static void frame_cut_by_its_chunk_is_incomplete(scene *s) {
    uint64_t end = FAKE_GET(&s->py, s->thread, thread_chunk_top);
    for (uint64_t top = s->inner; top < end; top += 8) {
        FAKE_SET(&s->py, s->thread, thread_chunk_top, top);
        assert_fault(take_snapshot(s), PYU_FAULT_TORN);
    }
}

static void impossible_chunk_size_is_incomplete(scene *s) {
    const uint64_t sizes[] = {0, 8, UINT64_C(1) << 40, UINT64_MAX};
    uint64_t older = newest_chunk(s);
    uint64_t true_size = fake_load(&s->py.memory, older, FAKE_CHUNK_SIZE);
    call_large(s);
    for (size_t i = 0; i < PYU_COUNT_OF(sizes); i++) {
        fake_store(&s->py.memory, older, FAKE_CHUNK_SIZE, sizes[i], 8);
        assert_fault(take_snapshot(s), PYU_FAULT_TORN);
    }
    fake_store(&s->py.memory, older, FAKE_CHUNK_SIZE, true_size, 8);
    for (size_t i = 0; i < PYU_COUNT_OF(sizes); i++) {
        fake_store(&s->py.memory, newest_chunk(s), FAKE_CHUNK_SIZE, sizes[i], 8);
        assert_fault(take_snapshot(s), PYU_FAULT_TORN);
    }
    for (size_t i = 0; i < PYU_COUNT_OF(sizes); i++) {
        fake_store(&s->py.memory, newest_chunk(s), FAKE_CHUNK_SIZE, sizes[i], 8);
        FAKE_SET(&s->py, s->thread, thread_chunk_limit, newest_chunk(s) + sizes[i]);
        assert_fault(take_snapshot(s), PYU_FAULT_TORN);
    }
}

/* Reads of this size fill the cache of small structs, and copy no chunk. */
enum { CACHE_BLOCK = 4096 };

typedef struct flicker {
    uint64_t chunk;
    unsigned reads;
} flicker;

/* The chunk is gone for the first attempt to copy it, and back for every later read. */
static void vanish_once(fake_memory *memory, uint64_t address, size_t size) {
    flicker *state = memory->hook_context;
    fake_mapping_at(memory, state->chunk)->absent =
        address == state->chunk && size != CACHE_BLOCK && state->reads++ == 0;
}

static void chunk_that_vanishes_and_returns_is_incomplete(scene *s) {
    uint64_t older = newest_chunk(s);
    call_large(s);
    flicker states[] = {{older, 0}, {newest_chunk(s), 0}};
    open_runtime(s);
    for (size_t i = 0; i < PYU_COUNT_OF(states); i++) {
        s->py.memory.hook_context = &states[i];
        s->py.memory.before_read = vanish_once;
        assert_fault(take_snapshot(s), PYU_FAULT_UNREADABLE);
        assert_complete(s, take_snapshot(s), "large app.py:7, " GOOD_STACK);
    }
}

/* Between two attempts to copy the chunk, another with fewer frames takes its address. */
static void replace_between_copies(fake_memory *memory, uint64_t address, size_t size) {
    flicker *state = memory->hook_context;
    if (address == state->chunk && size > CACHE_BLOCK && state->reads++ == 1)
        fake_store(memory, address, FAKE_CHUNK_TOP, 20, 8);
}

static void oversized_chunk_that_is_replaced_is_incomplete(scene *s) {
    call_large(s);
    flicker state = {newest_chunk(s), 0};
    call_large(s);
    open_runtime(s);
    s->py.memory.hook_context = &state;
    s->py.memory.before_read = replace_between_copies;
    assert_fault(take_snapshot(s), PYU_FAULT_TORN);
}

static void oversized_chunks_are_read(scene *s) {
    call_large(s);
    fake_call(&s->py, s->thread, fake_code(&s->py, "small", 9, 1), 0);
    call_large(s);
    assert_complete(s, take_snapshot(s),
                    "large app.py:7, small app.py:9, large app.py:7, " GOOD_STACK);
}

static void many_chunks_are_read(scene *s) {
    enum { DEPTH = 2000 };
    uint64_t code = fake_code(&s->py, "walk", 1, 100);
    for (uint32_t i = 0; i < DEPTH; i++)
        fake_call(&s->py, s->thread, code, i % FAKE_CODE_UNITS);
    const pyu_thread *thread = take_snapshot(s);
    const pyu_location *locations = pyu_snapshot_catalog(s->snapshot)->locations;
    assert_int_equal(thread->fault, PYU_FAULT_NONE);
    assert_int_equal(thread->frame_count, DEPTH + 3);
    for (uint32_t i = 0; i < DEPTH; i++)
        assert_int_equal(locations[thread->frames[DEPTH - 1 - i]].line,
                         1 + i % FAKE_CODE_UNITS * FAKE_LINE_STEP);
}

int main(void) {
    static const scene_test tests[] = {
        SCENE_TEST(good_stack_is_complete, NULL),
        SCENE_TEST(generators_and_calls_from_c_are_followed, NULL),
        SCENE_TEST(chain_that_ends_early_is_incomplete, has_chunks),
        SCENE_TEST(chain_that_ends_at_an_inner_entry_is_incomplete, has_chunks),
        SCENE_TEST(chain_that_misses_the_base_frame_is_incomplete, has_base_frame),
        SCENE_TEST(chain_that_jumps_to_the_base_frame_is_incomplete, has_base_frame),
        SCENE_TEST(chain_that_disagrees_with_the_counter_is_incomplete, relies_on_counter),
        SCENE_TEST(count_of_one_more_is_accepted_only_in_a_running_thread, relies_on_counter),
        SCENE_TEST(skipped_frame_is_noticed, has_chunks),
        SCENE_TEST(unreadable_caller_keeps_the_frames_above, NULL),
        SCENE_TEST(cycle_is_incomplete, NULL),
        SCENE_TEST(cycle_of_generators_is_incomplete, NULL),
        SCENE_TEST(cycle_of_chunks_is_incomplete, has_chunks),
        SCENE_TEST(frame_cut_by_its_chunk_is_incomplete, has_chunks),
        SCENE_TEST(impossible_chunk_size_is_incomplete, has_chunks),
        SCENE_TEST(chunk_that_vanishes_and_returns_is_incomplete, has_chunks),
        SCENE_TEST(oversized_chunk_that_is_replaced_is_incomplete, has_chunks),
        SCENE_TEST(oversized_chunks_are_read, NULL),
        SCENE_TEST(many_chunks_are_read, NULL),
    };
    return run_scene_tests(tests, PYU_COUNT_OF(tests));
}
