/* Python frames among native ones, where the two disagree. */
#include "base/array.h"
#include "harness.h"

#define EVAL "_PyEval_EvalFrameDefault"

static const pyu_native_frame FRAMES[] = {
    {100, 200, "crash", "ext.so", false}, {200, 300, NULL, "python", true},
    {300, 400, EVAL, "python", true},     {400, 500, "each", "ext.so", false},
    {500, 600, EVAL, "python", true},     {600, 700, "main", "python", true},
};

/* "1" is native frame 1, and "a2" is the first Python frame, run by native frame 2. */
static void expect(const uint64_t *anchors, size_t count, pyu_native_stack native,
                   const char *expected) {
    pyu_merged_frame merged[16];
    char text[64] = "";
    size_t used = 0;
    size_t total = pyu_merge_frames(anchors, count, &native, merged);
    for (size_t i = 0; i < total; i++) {
        if (merged[i].python != PYU_NONE)
            text[used++] = (char)('a' + merged[i].python);
        text[used++] = (char)(merged[i].native == PYU_NONE ? '?' : '0' + merged[i].native);
        text[used++] = ' ';
    }
    assert_string_equal(text, expected);
}

static pyu_native_stack first(size_t count) {
    return (pyu_native_stack){sizeof(pyu_native_stack), FRAMES, count,
                              count == PYU_COUNT_OF(FRAMES), false};
}

static void frames_take_the_place_of_their_evaluation(void **state) {
    (void)state;
    const uint64_t anchors[] = {350, 350, 500};
    pyu_native_stack native = first(6);
    expect(anchors, 3, native, "0 a2 b2 3 c4 5 ");
    native.shows_plumbing = true;
    expect(anchors, 3, native, "0 1 a2 b2 2 3 c4 4 5 ");
    native.struct_size = 0;
    expect(anchors, 3, native, "a? b? c? ");
}

static void frames_without_an_evaluation_still_show(void **state) {
    (void)state;
    expect((const uint64_t[]){350, 550}, 2, first(4), "0 a2 3 b? ");
    expect((const uint64_t[]){150, 0, 550}, 3, first(6), "0 3 a? b? c4 5 ");
    expect((const uint64_t[]){350}, 1, first(0), "a? ");
}

static void counting_needs_counts_that_agree(void **state) {
    (void)state;
    const uint64_t anchors[] = {PYU_ANCHOR_BY_COUNT, PYU_ANCHOR_BY_COUNT, PYU_ANCHOR_BY_COUNT};
    expect(anchors, 2, first(6), "0 a2 3 b4 5 ");
    expect(anchors, 2, first(4), "0 a2 3 b? ");
    expect(anchors, 3, first(6), "0 3 5 a? b? c? ");
    expect(anchors, 1, first(6), "0 3 5 a? ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_take_the_place_of_their_evaluation),
        cmocka_unit_test(frames_without_an_evaluation_still_show),
        cmocka_unit_test(counting_needs_counts_that_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
