/* Names and lines, from code objects that are unusual or damaged. */
#include "harness.h"
#include "objects/object_reader.h"

#include <stdio.h>

static uint64_t call_new_code(scene *s, uint32_t unit) {
    uint64_t code = fake_code(&s->py, "top", 1, 1);
    fake_call(&s->py, s->thread, code, unit);
    return code;
}

static void every_string_kind_is_decoded(scene *s) {
    const struct {
        const void *characters;
        size_t length;
        uint32_t width;
        const char *utf8;
    } names[] = {
        {"", 0, 1, ""},
        {"plain", 5, 1, "plain"},
        {"caf\xe9", 4, 1, "caf\xc3\xa9"},
        {(const uint16_t[]){'a', 0x3bb, 0x4e16}, 3, 2, "a\xce\xbb\xe4\xb8\x96"},
        {(const uint16_t[]){0xdc80}, 1, 2, "\xed\xb2\x80"},
        {(const uint32_t[]){0x1f40d, 'z', 0x10ffff}, 3, 4, "\xf0\x9f\x90\x8dz\xf4\x8f\xbf\xbf"},
    };
    uint64_t code = call_new_code(s, 0);
    for (size_t i = 0; i < 2 * PYU_COUNT_OF(names); i++) {
        char stack[256];
        size_t k = i / 2;
        FAKE_SET(&s->py, code, code_name,
                 fake_str(&s->py, names[k].characters, names[k].length, names[k].width, i % 2));
        (void)snprintf(stack, sizeof stack, "%s app.py:1, " GOOD_STACK, names[k].utf8);
        assert_complete(s, take_snapshot(s), stack);
    }
}

static void name_at_the_end_of_a_mapping_is_read(scene *s) {
    uint64_t name = fake_str(&s->py, "....", 4, 1, false);
    uint64_t data = fake_map(&s->py.memory, 1) + s->py.memory.page_size - sizeof "edge";
    fake_write(&s->py.memory, data, "edge", sizeof "edge");
    FAKE_SET(&s->py, name, str_data, data);
    FAKE_SET(&s->py, call_new_code(s, 0), code_name, name);
    assert_complete(s, take_snapshot(s), "edge app.py:1, " GOOD_STACK);
}

static void damaged_name_is_incomplete(scene *s) {
    uint64_t endless = fake_ascii(&s->py, "name");
    FAKE_SET(&s->py, endless, str_length, UINT64_MAX);
    const uint64_t names[] = {
        endless,
        fake_str(&s->py, "abc", 1, 3, true),
        fake_str(&s->py, (const uint32_t[]){0x110000}, 1, 4, true),
        fake_bytes(&s->py, "name", 4),
    };
    uint64_t code = call_new_code(s, 0);
    for (size_t i = 0; i < PYU_COUNT_OF(names); i++) {
        FAKE_SET(&s->py, code, code_name, names[i]);
        assert_fault(take_snapshot(s), PYU_FAULT_TORN);
    }
}

static void instruction_outside_its_code_is_incomplete(scene *s) {
    call_new_code(s, FAKE_CODE_UNITS);
    assert_fault(take_snapshot(s), PYU_FAULT_TORN);
}

static void object_that_is_no_code_is_incomplete(scene *s) {
    FAKE_SET(&s->py, call_new_code(s, 0), object_type, s->py.bytes_type);
    assert_fault(take_snapshot(s), PYU_FAULT_TORN);
}

static void line_table_cut_short_invents_no_line(scene *s) {
    const int32_t last_unit = FAKE_CODE_UNITS - 1;
    uint64_t table = FAKE_GET(&s->py, call_new_code(s, FAKE_CODE_UNITS - 1), code_lines);
    for (int32_t size = (int32_t)FAKE_GET(&s->py, table, var_length); size-- > 0;) {
        FAKE_SET(&s->py, table, var_length, size);
        const pyu_thread *thread = take_snapshot(s);
        /* An lnotab has no end: for CPython too, its last line runs on. */
        int32_t line = s->py.layout.line_format == PYU_LINES_LNOTAB
                           ? 1 + (size / 2 < last_unit ? size / 2 : last_unit) * FAKE_LINE_STEP
                           : PYU_NO_LINE;
        assert_int_equal(thread->frame_count, 4);
        assert_int_equal(pyu_snapshot_catalog(s->snapshot)->locations[thread->frames[0]].line,
                         line);
    }
}

static void line_table_of_absurd_size_is_incomplete(scene *s) {
    FAKE_SET(&s->py, FAKE_GET(&s->py, call_new_code(s, 0), code_lines), var_length, UINT64_MAX);
    assert_int_not_equal(take_snapshot(s)->fault, PYU_FAULT_NONE);
}

static void int_past_a_word_does_not_wrap(scene *s) {
    uint64_t number = fake_allocate(&s->py, 256), value = 0;
    FAKE_SET(&s->py, number, object_type, s->py.int_type);
    FAKE_SET(&s->py, number, int_tag, 3 << s->py.layout.int_tag_shift);
    for (uint64_t top = 15; top <= 16; top++) {
        pyu_error error;
        FAKE_SET_SIZED(&s->py, number + 8, int_digits, top, 4);
        pyu_object_reader objects = pyu_object_reader_open(&s->target, &s->py.layout);
        assert_int_equal(pyu_read_unsigned(&objects, number, &value, &error), top == 15);
        assert_int_equal(value, UINT64_C(15) << 60);
        pyu_object_reader_free(&objects);
    }
}

int main(void) {
    static const scene_test tests[] = {
        SCENE_TEST(every_string_kind_is_decoded, NULL),
        SCENE_TEST(name_at_the_end_of_a_mapping_is_read, NULL),
        SCENE_TEST(damaged_name_is_incomplete, NULL),
        SCENE_TEST(instruction_outside_its_code_is_incomplete, NULL),
        SCENE_TEST(object_that_is_no_code_is_incomplete, NULL),
        SCENE_TEST(line_table_cut_short_invents_no_line, NULL),
        SCENE_TEST(line_table_of_absurd_size_is_incomplete, NULL),
        SCENE_TEST(int_past_a_word_does_not_wrap, NULL),
    };
    return run_scene_tests(tests, PYU_COUNT_OF(tests));
}
