/* A code object, its line table, and its places for breakpoints. The choice is its address. */
#include "exercise.h"

#include "discovery/runtime.h"
#include "objects/code.h"

static void check_lines(const pyu_lines *lines) {
    uint32_t start = 0;
    for (size_t i = 0; i < lines->count; start = lines->items[i++].end) {
        pyu_line_run run = lines->items[i];
        CHECK(start <= run.end && (run.line >= 0 || run.line == PYU_NO_LINE));
        CHECK(start == run.end || (pyu_lines_find(lines, start) == run.line &&
                                   pyu_lines_find(lines, run.end - 1) == run.line));
    }
    CHECK(pyu_lines_find(lines, start) == PYU_NO_LINE);
}

static void check_outline(const pyu_runtime *runtime, pyu_code_line place) {
    pyu_error error;
    pyu_outlines *outlines = NULL;
    if (!check_outcome(pyu_outlines_take(runtime, &place, 1, &outlines, &error), &error))
        return;
    const pyu_outline *outline = pyu_outlines_get(outlines, 0);
    CHECK(!outline || outline->first_line <= outline->last_line);
    for (size_t i = 0; outline && i < outline->span_count; i++)
        CHECK(outline->spans[i].end_line >= place.line && outline->spans[i].column >= 0);
    pyu_outlines_destroy(outlines);
}

static void check_search(const pyu_runtime *runtime, uint64_t root) {
    pyu_error error;
    pyu_codes *codes = NULL;
    if (!check_outcome(pyu_codes_find(runtime, root, "", "", &codes, &error), &error))
        return;
    const pyu_codes_info *info = pyu_codes_describe(codes);
    check_catalog(&info->catalog);
    for (size_t i = 0; i < info->code_count; i++) {
        const pyu_found_code *code = &info->codes[i];
        CHECK(code->name != PYU_NONE && code->first_line <= code->last_line);
        check_optional_string(&info->catalog, code->name);
        check_optional_string(&info->catalog, code->file);
    }
    pyu_codes_destroy(codes);
}

static void check_entries(pyu_bytecode *bytecode, int32_t line) {
    pyu_error error;
    const pyu_line_entry *entries = NULL;
    size_t count = 0;
    if (!check_outcome(pyu_bytecode_find_entries(bytecode, line, &entries, &count, &error), &error))
        return;
    for (size_t i = 0; i < count; i++) {
        int32_t unit = entries[i].unit;
        CHECK((uint32_t)unit < pyu_bytecode_describe(bytecode)->unit_count);
        CHECK(line == PYU_NO_LINE || pyu_bytecode_line(bytecode, unit) == line);
        CHECK(entries[i].silent_after >= PYU_MAY_BE_SILENT && entries[i].silent_after < unit);
        int32_t previous = pyu_bytecode_find_previous(bytecode, unit - 1, unit);
        (void)pyu_bytecode_starts_line(bytecode, previous, unit);
    }
}

static void check_places(const pyu_runtime *runtime, uint64_t code) {
    enum { MOST_LINES = 8 }; /* each takes a pass over the code */
    pyu_error error;
    pyu_bytecode *bytecode = NULL;
    if (!check_outcome(pyu_bytecode_open(runtime, code, &bytecode, &error), &error))
        return;
    (void)pyu_bytecode_is_current(bytecode, runtime);
    check_entries(bytecode, PYU_NO_LINE);
    for (int32_t i = 0, line = 0; i < MOST_LINES && line < INT32_MAX; i++) {
        line = pyu_bytecode_next_line(bytecode, line + 1);
        if (line == PYU_NO_LINE)
            break;
        check_entries(bytecode, line);
    }
    pyu_bytecode_destroy(bytecode);
}

bool exercise_lines(const subject *given) {
    pyu_error error;
    pyu_runtime *runtime = NULL;
    if (!check_outcome(pyu_runtime_open(&given->target, &runtime, &error), &error))
        return false;
    pyu_object_reader objects = pyu_object_reader_open(&given->target, &runtime->layout);
    pyu_interner interner = {0};
    pyu_code code;
    bool ok =
        check_outcome(pyu_code_load(&objects, &interner, given->choice, &code, &error), &error);
    if (ok && runtime->layout.opcode_kinds)
        check_outcome(pyu_code_load_opcodes(&objects, &code, &error), &error);
    check_lines(&code.lines);
    check_outline(runtime, (pyu_code_line){given->choice, pyu_lines_find(&code.lines, 1)});
    check_search(runtime, given->choice);
    check_search(runtime, 0);
    check_places(runtime, given->choice);
    pyu_catalog catalog = pyu_interner_catalog(&interner);
    check_catalog(&catalog);
    pyu_code_free(&code);
    pyu_interner_free(&interner);
    pyu_object_reader_free(&objects);
    pyu_runtime_destroy(runtime);
    return ok;
}
