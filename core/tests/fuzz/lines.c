/* A code object and its line table. The choice is its address. */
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
    pyu_catalog catalog = pyu_interner_catalog(&interner);
    check_catalog(&catalog);
    pyu_code_free(&code);
    pyu_interner_free(&interner);
    pyu_object_reader_free(&objects);
    pyu_runtime_destroy(runtime);
    return ok;
}
