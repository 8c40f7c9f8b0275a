/* Which frames a read of a running thread takes for alive while hooks are at work. */
#include "discovery/runtime.h"
#include "harness.h"
#include "unwind/running_unwinder.h"

static bool marks_execution(const pyu_layout *layout) {
    return pyu_has(layout->frame_stack_depth);
}

/* The number of frames, or 0 if the stack is refused. */
static size_t walk_running(scene *s) {
    open_runtime(s);
    pyu_error error;
    pyu_interner interner = {0};
    pyu_object_reader objects = pyu_object_reader_open(&s->runtime->target, &s->runtime->layout);
    pyu_code_cache codes = pyu_code_cache_open(&objects, &interner, PYU_CODES_FOR_SAMPLING);
    pyu_read_plan plan = {0};
    pyu_walker walker = pyu_walker_open(&objects, &interner, &codes, false);
    walker.plan = &plan;
    pyu_running_unwinder unwinder = pyu_running_unwinder_open(&walker);
    pyu_thread_list list = {0};
    pyu_stack stack = {0};
    pyu_doubts doubts;
    assert_true(pyu_thread_list_read(&objects, s->runtime->info.address, &list, &error));
    bool ok = pyu_walk_running(&unwinder, &list.threads.items[0].state, &stack, &doubts, &error);
    free(stack.frames.items);
    pyu_thread_list_free(&list);
    pyu_running_unwinder_free(&unwinder);
    pyu_walker_free(&walker);
    pyu_read_plan_free(&plan);
    pyu_code_cache_free(&codes);
    pyu_object_reader_free(&objects);
    pyu_interner_free(&interner);
    return ok ? stack.frames.count : 0;
}

/* Its first instruction is of this kind. */
static uint64_t code_with(scene *s, char kind) {
    const pyu_layout *layout = &s->py.layout;
    uint64_t code = fake_code(&s->py, "traced", 1, 1);
    uint64_t opcode = (uint64_t)(strchr(layout->opcode_kinds, kind) - layout->opcode_kinds);
    fake_store(&s->py.memory, code, layout->code_bytecode, opcode, 1);
    return code;
}

static void enter_hook(scene *s, uint64_t frame) {
    FAKE_SET_SIZED(&s->py, frame, frame_stack_depth, 0, 4);
}

static void frame_that_ended_at_a_hidden_return_is_dead(scene *s) {
    fake_python *py = &s->py;
    enter_hook(s, fake_call(py, s->thread, code_with(s, PYU_OPCODE_UNKNOWN), 0));
    if (pyu_has(py->layout.cframe_frame))
        FAKE_SET(py, FAKE_GET(py, s->thread, thread_cframe), cframe_frame, s->inner);
    else
        FAKE_SET(py, s->thread, thread_frame, s->inner);
    assert_int_equal(walk_running(s), 3);
}

static void frame_at_a_hidden_instruction_is_alive(scene *s) {
    enter_hook(s, fake_call(&s->py, s->thread, code_with(s, PYU_OPCODE_UNKNOWN), 0));
    assert_int_equal(walk_running(s), 4);
}

static void frame_from_c_is_alive_in_a_hook(scene *s) {
    uint64_t code = fake_code(&s->py, "key", 1, 1);
    enter_hook(s, fake_call_from_c(&s->py, s->thread, code, FAKE_PLAIN_UNIT));
    assert_int_equal(walk_running(s), 4);
}

static uint64_t start_yielding(scene *s) {
    const pyu_layout *layout = &s->py.layout;
    uint64_t frame = fake_resume_generator(&s->py, s->thread, code_with(s, PYU_OPCODE_YIELD), 0);
    FAKE_SET_SIZED(&s->py, frame - (uint64_t)layout->generator_frame, generator_state,
                   layout->generator_running_state - 1, 1);
    return frame;
}

static void generator_is_alive_in_a_hook_at_its_yield(scene *s) {
    start_yielding(s);
    assert_int_equal(walk_running(s), 4);
}

static void generator_that_has_yielded_is_refused(scene *s) {
    FAKE_SET(&s->py, start_yielding(s), frame_previous, 0);
    assert_int_equal(walk_running(s), 0);
}

int main(void) {
    static const scene_test tests[] = {
        SCENE_TEST(frame_that_ended_at_a_hidden_return_is_dead, marks_execution),
        SCENE_TEST(frame_at_a_hidden_instruction_is_alive, marks_execution),
        SCENE_TEST(frame_from_c_is_alive_in_a_hook, marks_execution),
        SCENE_TEST(generator_is_alive_in_a_hook_at_its_yield, has_chunks),
        SCENE_TEST(generator_that_has_yielded_is_refused, has_chunks),
    };
    return run_scene_tests(tests, PYU_COUNT_OF(tests));
}
