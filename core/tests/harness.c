#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct test_case {
    const scene_test *test;
    size_t table;
    uint64_t page_size;
    char name[128];
    scene *scene;
} test_case;

bool has_chunks(const pyu_layout *layout) {
    return pyu_has(layout->thread_chunk);
}

bool is_newest(const pyu_layout *layout) {
    return layout->version == pyu_layout_table(pyu_layout_count() - 1).version &&
           !layout->free_threaded;
}

static void push_good_stack(scene *s, uint64_t thread, uint64_t frames[3]) {
    frames[0] = fake_call_from_c(&s->py, thread, fake_code(&s->py, "outer", 100, 4), 1);
    frames[1] = fake_call(&s->py, thread, fake_code(&s->py, "middle", 200, 5), 2);
    frames[2] = fake_call(&s->py, thread, fake_code(&s->py, "inner", 300, 6), 3);
}

uint64_t add_good_thread(scene *s, uint64_t interpreter) {
    uint64_t frames[3];
    uint64_t thread = fake_add_thread(&s->py, interpreter);
    push_good_stack(s, thread, frames);
    return thread;
}

static void run_case(void **state) {
    test_case *current = *state;
    scene *s = current->scene = calloc(1, sizeof *s);
    if (!s)
        abort();
    uint64_t frames[3];
    fake_python_start(&s->py, current->table, current->page_size);
    s->table = current->table;
    s->target = fake_target(&s->py.memory);
    s->thread = fake_add_thread(&s->py, s->py.interpreter);
    push_good_stack(s, s->thread, frames);
    s->outer = frames[0];
    s->middle = frames[1];
    s->inner = frames[2];
    current->test->run(s);
}

static int end_case(void **state) {
    scene *s = ((test_case *)*state)->scene;
    pyu_snapshot_destroy(s->snapshot);
    pyu_runtime_destroy(s->runtime);
    fake_memory_free(&s->py.memory);
    free(s);
    return 0;
}

int run_scene_tests(const scene_test *tests, size_t count) {
    size_t variants = 2 * pyu_layout_count();
    test_case *cases = calloc(count * variants, sizeof *cases);
    struct CMUnitTest *units = calloc(count * variants, sizeof *units);
    if (!cases || !units)
        abort();
    size_t used = 0;
    for (size_t i = 0; i < count * variants; i++) {
        test_case *next = &cases[i];
        *next = (test_case){.test = &tests[i / variants],
                            .table = i % variants / 2,
                            .page_size = i % 2 ? 16384 : 4096};
        pyu_layout layout = pyu_layout_table(next->table);
        (void)snprintf(next->name, sizeof next->name, "%s@3.%u%s@%uK", next->test->name,
                       layout.version >> 16 & 0xff, layout.free_threaded ? "t" : "",
                       (unsigned)(next->page_size / 1024));
        if (!next->test->applies || next->test->applies(&layout))
            units[used++] = (struct CMUnitTest){next->name, run_case, NULL, end_case, next};
    }
    int failures = _cmocka_run_group_tests("core", units, used, NULL, NULL);
    free(units);
    free(cases);
    return failures != 0;
}

const pyu_runtime_info *open_runtime(scene *s) {
    pyu_error error;
    pyu_runtime_destroy(s->runtime);
    if (!pyu_runtime_open(&s->target, &s->runtime, &error))
        fail_msg("%s", error.message);
    return pyu_runtime_describe(s->runtime);
}

const pyu_thread *take_snapshot(scene *s) {
    pyu_error error;
    if (!s->runtime)
        open_runtime(s);
    pyu_snapshot_destroy(s->snapshot);
    if (!pyu_snapshot_take(s->runtime, NULL, &s->snapshot, &error))
        fail_msg("%s", error.message);
    assert_true(pyu_snapshot_thread_count(s->snapshot) > 0);
    return pyu_snapshot_thread(s->snapshot, 0);
}

static void print_string(FILE *out, const pyu_catalog *catalog, uint32_t index, char after) {
    const uint64_t *start = &catalog->string_starts[index];
    (void)fprintf(out, "%.*s%c", (int)(start[1] - start[0]), catalog->text + start[0], after);
}

const char *stack_text(scene *s, const pyu_thread *thread) {
    return frames_text(s, pyu_snapshot_catalog(s->snapshot), thread->frames, thread->frame_count);
}

const char *frames_text(scene *s, const pyu_catalog *catalog, const uint32_t *frames,
                        size_t count) {
    s->text[0] = '\0';
    FILE *out = fmemopen(s->text, sizeof s->text, "w");
    if (!out)
        abort();
    for (size_t i = 0; i < count; i++) {
        const pyu_location *location = &catalog->locations[frames[i]];
        (void)fputs(i ? ", " : "", out);
        print_string(out, catalog, location->function, ' ');
        print_string(out, catalog, location->file, ':');
        if (location->line == PYU_NO_LINE)
            (void)fputc('?', out);
        else
            (void)fprintf(out, "%d", location->line);
    }
    (void)fclose(out);
    return s->text;
}

void assert_complete(scene *s, const pyu_thread *thread, const char *stack) {
    if (thread->problem)
        fail_msg("%s", thread->problem);
    assert_int_equal(thread->fault, PYU_FAULT_NONE);
    assert_string_equal(stack_text(s, thread), stack);
}

void assert_fault(const pyu_thread *thread, pyu_fault fault) {
    if (thread->fault != fault || !thread->problem)
        fail_msg("wanted %s, and got: %s", pyu_fault_name(fault),
                 thread->problem ? thread->problem : "a complete stack");
}

void assert_refused(scene *s, pyu_status status, const char *words) {
    pyu_error error;
    pyu_runtime_destroy(s->runtime);
    if (pyu_runtime_open(&s->target, &s->runtime, &error))
        fail_msg("wanted \"%s\", and the runtime opened", words);
    if (error.status != status || !strstr(error.message, words))
        fail_msg("wanted \"%s\", and got %d: %s", words, error.status, error.message);
    assert_null(s->runtime);
}
