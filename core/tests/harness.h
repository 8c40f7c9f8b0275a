/* Runs each test on a fresh fake target for every layout table and page size. */
#ifndef HARNESS_H
#define HARNESS_H

#include "fake_python.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#ifdef PYU_SANITIZED
enum { IS_SANITIZED = true };
#else
enum { IS_SANITIZED = false };
#endif

/* The main thread starts with the stack GOOD_STACK. */
typedef struct scene {
    fake_python py;
    size_t table;
    pyu_target target;
    uint64_t thread, outer, middle, inner; /* a thread state and its frames */
    pyu_runtime *runtime;
    pyu_snapshot *snapshot;
    char text[1 << 16];
} scene;

#define GOOD_STACK "inner app.py:420, middle app.py:280, outer app.py:140"

typedef struct scene_test {
    const char *name;
    void (*run)(scene *s);
    bool (*applies)(const pyu_layout *layout); /* NULL for every table */
} scene_test;

#define SCENE_TEST(run, applies) {#run, run, applies}

int run_scene_tests(const scene_test *tests, size_t count);
bool has_chunks(const pyu_layout *layout);
bool is_newest(const pyu_layout *layout);

/* Another thread with the stack GOOD_STACK. */
uint64_t add_good_thread(scene *s, uint64_t interpreter);
const pyu_runtime_info *open_runtime(scene *s);
/* Takes a new snapshot, and returns its first thread. */
const pyu_thread *take_snapshot(scene *s);
/* In the form of GOOD_STACK, with "?" for no line. Good until the next call. */
const char *stack_text(scene *s, const pyu_thread *thread);
const char *frames_text(scene *s, const pyu_catalog *catalog, const uint32_t *frames, size_t count);
void assert_complete(scene *s, const pyu_thread *thread, const char *stack);
void assert_fault(const pyu_thread *thread, pyu_fault fault);
void assert_refused(scene *s, pyu_status status, const char *words);

#endif
