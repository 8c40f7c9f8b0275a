/* The tachyon writer and reader, when memory runs out and when a file is damaged. */
#include "allocations.h"
#include "base/array.h"
#include "harness.h"

static const uint64_t STARTS[] = {0, 4, 8, 14, 18, 18};
static const pyu_location LOCATIONS[] = {
    {0, 2, 1, PYU_FRAME_PYTHON}, {1, 2, 7, PYU_FRAME_PYTHON}, {3, 4, PYU_NO_LINE, PYU_FRAME_GC}};
static const pyu_catalog CATALOG = {"mainworkapp.py<GC>", STARTS, 5, LOCATIONS, 3, NULL};
static const pyu_node NODES[] = {{PYU_NONE, 0}, {0, 1}, {1, 2}, {0, 2}};
static const pyu_profile_thread THREADS[] = {{.tid = 7, .is_main = 1}, {.tid = 8}};
static const pyu_profile_view VIEW = {
    .catalog = &CATALOG, .nodes = NODES, .node_count = 4, .threads = THREADS, .thread_count = 2};
enum { ROUNDS = 4, SAMPLES = ROUNDS * 7, HEADER_SIZE = 64 };

typedef struct file {
    uint8_t bytes[1024];
    size_t size;
    size_t polls, cancel_at;
} file;

static void append(file *to, pyu_span part) {
    assert_true(part.size <= sizeof to->bytes - to->size);
    if (part.size)
        memcpy(to->bytes + to->size, part.data, part.size);
    to->size += part.size;
}

/* The two threads take turns. */
static bool write_file(const pyu_profile_view *view, file *to, pyu_error *error) {
    pyu_tachyon_info info = {.struct_size = sizeof info, .interval = 0.001, .has_order = true};
    pyu_tachyon_writer *writer = NULL;
    pyu_span header = {0}, part = {0};
    *to = (file){.size = HEADER_SIZE};
    bool ok = pyu_tachyon_writer_create(view, &info, &writer, error);
    for (uint32_t round = 0; ok && round < ROUNDS; round++) {
        uint32_t thread = round % 2;
        pyu_run runs[] = {{thread, 0, 1, 0, 0},
                          {thread, 2, 5, 1000, 9000},
                          {thread, 3, 1, 10000, 10000},
                          {thread, PYU_NONE, 2, 11000, 12000}};
        size_t used = 0;
        ok = pyu_tachyon_encode(writer, runs, PYU_COUNT_OF(runs), &used, &part, error);
        assert_true(!ok || (used == PYU_COUNT_OF(runs) && part.size == 0));
    }
    ok = ok && pyu_tachyon_finish(writer, &header, &part, error);
    if (ok) {
        append(to, part);
        memcpy(to->bytes, header.data, header.size);
    }
    pyu_tachyon_writer_destroy(writer);
    return ok;
}

static bool read_bytes(void *context, uint64_t offset, void *buffer, size_t size) {
    const file *from = context;
    assert_true(offset <= from->size && size <= from->size - offset);
    memcpy(buffer, from->bytes + offset, size);
    return true;
}

static bool cancelled(void *context) {
    file *from = context;
    return ++from->polls == from->cancel_at;
}

/* Reads the file and then its runs, which must add up to all the samples. */
static bool read_file(file *from, pyu_error *error) {
    pyu_tachyon_source source = {sizeof source, from->size, from, read_bytes, cancelled};
    pyu_profile *profile = NULL;
    uint64_t samples = 0;
    from->polls = 0;
    bool ok = pyu_tachyon_read(&source, &profile, NULL, error);
    for (uint32_t thread = 0; ok && thread < 2; thread++) {
        pyu_runs *runs = NULL;
        const pyu_run *batch = NULL;
        size_t count = 0;
        ok = pyu_runs_open(profile, thread, &runs, error) &&
             pyu_runs_next(runs, &batch, &count, error);
        for (size_t i = 0; i < count; i++)
            samples += batch[i].samples;
        pyu_runs_destroy(runs);
    }
    pyu_profile_destroy(profile);
    assert_true(!ok || samples == SAMPLES);
    assert_int_equal(live_allocations(), 0);
    return ok;
}

static file good_file(void) {
    file good;
    pyu_error error;
    assert_true(write_file(&VIEW, &good, &error));
    return good;
}

static bool write_and_read(void *context, uint64_t *digest, pyu_error *error) {
    file *written = context;
    if (!write_file(&VIEW, written, error) || !read_file(written, error))
        return false;
    digest_bytes(digest, written->bytes, written->size);
    return true;
}

static void each_failed_allocation_is_an_error_and_no_leak(void **state) {
    (void)state;
    file written;
    assert_true(fail_each_allocation(write_and_read, &written) > 30);
}

static void every_truncation_is_named(void **state) {
    (void)state;
    pyu_error error;
    for (file cut = good_file(); cut.size-- > 0;) {
        assert_false(read_file(&cut, &error));
        assert_int_equal(error.status, PYU_CORRUPT);
        assert_non_null(strstr(error.message, cut.size ? "truncated" : "empty"));
    }
}

/* A changed name or line cannot be noticed, but no count may change. */
static void a_flipped_bit_is_refused_or_keeps_the_samples(void **state) {
    (void)state;
    pyu_error error;
    file damaged = good_file();
    size_t refused = 0;
    for (size_t bit = 0; bit < 8 * damaged.size; bit++) {
        damaged.bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
        refused += !read_file(&damaged, &error);
        damaged.bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    assert_true(refused > 4 * damaged.size);
}

static void a_read_can_be_cancelled_at_every_poll(void **state) {
    (void)state;
    pyu_error error;
    file good = good_file();
    for (good.cancel_at = 1; !read_file(&good, &error); good.cancel_at++)
        assert_int_equal(error.status, PYU_CANCELLED);
    assert_true(good.cancel_at > 3 && good.polls < good.cancel_at);
}

static void the_writer_refuses_a_view_that_makes_no_sense(void **state) {
    (void)state;
    pyu_profile_view views[] = {VIEW, VIEW, VIEW, VIEW};
    views[0].threads = (const pyu_profile_thread[]){{.tid = 7}, {.tid = 7}};
    views[1].nodes = (const pyu_node[]){{0, 0}, {0, 1}, {1, 2}, {0, 2}};
    views[2].node_count = 3;
    views[3].thread_count = 1;
    for (size_t i = 0; i < PYU_COUNT_OF(views); i++) {
        file written;
        pyu_error error = {0};
        assert_false(write_file(&views[i], &written, &error));
        assert_int_equal(error.status, PYU_BAD_ARGUMENT);
        assert_int_equal(live_allocations(), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_failed_allocation_is_an_error_and_no_leak),
        cmocka_unit_test(every_truncation_is_named),
        cmocka_unit_test(a_flipped_bit_is_refused_or_keeps_the_samples),
        cmocka_unit_test(a_read_can_be_cancelled_at_every_poll),
        cmocka_unit_test(the_writer_refuses_a_view_that_makes_no_sense),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
