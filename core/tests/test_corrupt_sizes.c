/* Sizes that a damaged or changing target claims, and that are false but within the limits. */
#include "collecting.h"

enum { FALSE_SIZE = 100 << 20 };

/* A buffer is allocated before it is read into, so the reads show the buffers. */
static void refuse_large_reads(fake_memory *memory, uint64_t address, size_t size) {
    (void)memory, (void)address;
    assert_in_range(size, 1, 1 << 20);
}

static void assert_size_rejected(scene *s, bool by_snapshot) {
    add_good_thread(s, s->py.interpreter);
    s->py.memory.before_read = refuse_large_reads;
    const pyu_thread *thread = take_snapshot(s);
    assert_true(!by_snapshot || thread->problem);
    assert_complete(s, pyu_snapshot_thread(s->snapshot, 1), GOOD_STACK);
    pyu_collector *collector = start_collector(s);
    for (int i = 0; i < 4; i++) {
        pyu_tick tick = take_tick(collector, i % 2);
        assert_int_equal(tick.accepted, 1);
        assert_true(tick.has_drops);
    }
    pyu_collector_destroy(collector);
}

static uint64_t inner_code(scene *s) {
    return FAKE_GET(&s->py, s->inner, frame_code) & ~(uint64_t)s->py.layout.ref_tag_mask;
}

static void long_line_table_is_not_allocated(scene *s) {
    FAKE_SET(&s->py, FAKE_GET(&s->py, inner_code(s), code_lines), var_length, FALSE_SIZE);
    assert_size_rejected(s, true);
}

static void long_bytecode_is_not_allocated(scene *s) {
    FAKE_SET(&s->py, inner_code(s), var_length, FALSE_SIZE);
    assert_size_rejected(s, false); /* a snapshot reads no bytecode */
}

static void large_chunk_is_not_allocated(scene *s) {
    uint64_t chunk = FAKE_GET(&s->py, s->thread, thread_chunk);
    fake_store(&s->py.memory, chunk, FAKE_CHUNK_SIZE, 2 * FALSE_SIZE, 8);
    FAKE_SET(&s->py, s->thread, thread_chunk_top, chunk + FALSE_SIZE);
    assert_size_rejected(s, true);
}

static size_t largest_read;

static void note_read(fake_memory *memory, uint64_t address, size_t size) {
    (void)memory, (void)address;
    largest_read = pyu_max(largest_read, size);
}

/* A thread state that is read while it changes can pair one chunk with the top of another. */
static void inconsistent_top_does_not_enlarge_later_reads(scene *s) {
    uint64_t old = FAKE_GET(&s->py, s->thread, thread_chunk),
             size = fake_load(&s->py.memory, old, FAKE_CHUNK_SIZE);
    uint64_t chunk = fake_map(&s->py.memory, 1 << 20);
    fake_store(&s->py.memory, chunk, FAKE_CHUNK_SIZE, size, 8);
    FAKE_SET(&s->py, s->thread, thread_chunk, chunk);
    FAKE_SET(&s->py, s->thread, thread_chunk_top, chunk + (1 << 19));
    pyu_collector *collector = start_collector(s);
    s->py.memory.before_read = note_read;
    largest_read = 0;
    for (int i = 0; i < 3; i++)
        assert_true(take_tick(collector, false).has_drops);
    assert_in_range(largest_read, 1, size);
    pyu_collector_destroy(collector);
}

int main(void) {
    static const scene_test tests[] = {
        SCENE_TEST(long_line_table_is_not_allocated, NULL),
        SCENE_TEST(long_bytecode_is_not_allocated, has_chunks),
        SCENE_TEST(large_chunk_is_not_allocated, has_chunks),
        SCENE_TEST(inconsistent_top_does_not_enlarge_later_reads, has_chunks),
    };
    return run_scene_tests(tests, PYU_COUNT_OF(tests));
}
