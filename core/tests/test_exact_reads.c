/* What the default policy accepts, with a hold that the test breaks or refuses. */
#include "collecting.h"

#include <unistd.h>

enum { IDLE_THREADS = 12, INNER_UNIT = 3 };

typedef struct fake_hold {
    pyu_hold hold;
    scene *scene;
    pyu_process *process;
    pyu_collector *collector;
    pyu_exact_outcome outcome;
    void (*before_work)(struct fake_hold *self);
    int holds, breaks, steps_aside, copies;
    bool refuses;
    uint64_t code, other;
} fake_hold;

static pyu_hold_result run_hold(pyu_hold *hold, uint64_t tid, pyu_held_work *work, void *context) {
    fake_hold *self = (fake_hold *)hold;
    assert_int_equal(tid, getpid());
    if (self->refuses)
        return PYU_HOLD_REFUSED;
    self->holds++;
    if (self->before_work)
        self->before_work(self);
    work(context);
    return self->breaks-- > 0 ? PYU_HOLD_BROKEN : PYU_HOLD_KEPT;
}

static void step_aside(void *context) {
    ((fake_hold *)context)->steps_aside++;
}

/* The scene's main thread stands for this process's own. */
static fake_hold start_with(scene *s, pyu_sampler_options options) {
    fake_hold self = {.hold = {run_hold}, .scene = s};
    pyu_error error;
    self.code = FAKE_GET(&s->py, s->inner, frame_code);
    FAKE_SET(&s->py, s->py.runtime, runtime_main_thread,
             FAKE_GET(&s->py, s->thread, thread_pthread));
    FAKE_SET(&s->py, s->thread, thread_tid, getpid());
    fake_take_gil(&s->py, s->thread);
    open_runtime(s);
    assert_true(pyu_process_open((uint64_t)getpid(), &self.process, &error));
    options.process = self.process;
    assert_true(pyu_collector_create(s->runtime, &options, &self.collector, &error));
    return self;
}

static fake_hold start(scene *s) {
    return start_with(s, (pyu_sampler_options){0});
}

static pyu_tick take_exact_tick(fake_hold *self, bool reads_running) {
    pyu_exact_ways ways = {&self->hold, reads_running, step_aside, self};
    pyu_error error;
    pyu_tick tick;
    self->holds = 0;
    assert_true(pyu_collector_read_exactly(self->collector, &ways, &self->outcome, &tick, &error));
    assert_true(self->outcome.needs_stop || pyu_collector_record(self->collector, 0, &error));
    return tick;
}

static uint64_t finish(fake_hold *self, const char *stack) {
    pyu_profile *profile = finish_collector(self->collector);
    uint64_t samples = samples_of(self->scene, profile, stack);
    pyu_profile_destroy(profile);
    pyu_process_destroy(self->process);
    return samples;
}

static void show_stray_callee(scene *s) {
    FAKE_SET(&s->py, s->inner, frame_code, fake_code(&s->py, "stray", 1, 6));
    fake_move(&s->py, s->inner, 0);
}

static void show_true_callee_once_kept(fake_hold *self) {
    if (self->breaks <= 0) {
        FAKE_SET(&self->scene->py, self->scene->inner, frame_code, self->code);
        fake_move(&self->scene->py, self->scene->inner, INNER_UNIT);
    }
}

static void read_in_a_broken_hold_is_discarded(scene *s) {
    fake_hold self = start(s);
    show_stray_callee(s);
    self.before_work = show_true_callee_once_kept;
    self.breaks = 2;
    assert_int_equal(take_exact_tick(&self, false).accepted, 1);
    assert_int_equal(self.holds, 3);
    assert_int_equal(finish(&self, GOOD_STACK), 1);
}

static void hold_that_fails_calls_for_a_stop(scene *s) {
    fake_hold self = start(s);
    self.breaks = INT32_MAX;
    take_exact_tick(&self, false);
    assert_true(self.outcome.needs_stop);
    self.refuses = true;
    take_exact_tick(&self, true);
    assert_true(self.outcome.needs_stop);
    assert_int_equal(take_tick(self.collector, true).accepted, 1);
    assert_int_equal(finish(&self, GOOD_STACK), 1);
}

static void running_read_only_recognises_stacks(scene *s) {
    fake_hold self = start(s);
    self.before_work = show_true_callee_once_kept;
    take_exact_tick(&self, false);
    take_exact_tick(&self, true);
    assert_true(self.holds == 0 && !self.outcome.running_read_failed);
    show_stray_callee(s);
    assert_int_equal(take_exact_tick(&self, true).accepted, 1);
    assert_true(self.holds > 0 && self.outcome.running_read_failed);
    assert_int_equal(finish(&self, GOOD_STACK), 3);
}

/* Within the first hold, the GIL visits the other thread and comes back. */
static void visit_other_thread(fake_memory *memory, uint64_t address, size_t size) {
    (void)address, (void)size;
    fake_hold *self = memory->hook_context;
    fake_python *py = &self->scene->py;
    if (self->holds != 1 || self->breaks++ != 0)
        return;
    fake_take_gil(py, self->other);
    fake_call(py, self->other, fake_code(py, "woken", 1, 1), 0);
    fake_take_gil(py, self->scene->thread);
    self->breaks = INT32_MIN / 2;
}

static void move_of_the_gil_breaks_a_hold(scene *s) {
    uint64_t other = add_good_thread(s, s->py.interpreter);
    fake_hold self = start(s);
    self.other = other;
    assert_int_equal(take_exact_tick(&self, false).accepted, 2);
    self.breaks = 0;
    s->py.memory.hook_context = &self;
    s->py.memory.before_read = visit_other_thread;
    assert_int_equal(take_exact_tick(&self, false).accepted, 2);
    s->py.memory.before_read = NULL;
    s->py.memory.hook_context = NULL;
    assert_int_equal(self.holds, 2);
    assert_int_equal(finish(&self, "woken app.py:1, " GOOD_STACK), 1);
}

static void idle_threads_are_read_after_the_hold(scene *s) {
    uint64_t idle = 0;
    for (int i = 0; i < IDLE_THREADS; i++)
        idle = add_good_thread(s, s->py.interpreter);
    fake_hold self = start(s);
    take_tick(self.collector, true);
    for (int tick = 0; tick < 2; tick++) {
        fake_take_gil(&s->py, idle);
        if (tick)
            fake_call(&s->py, idle, fake_code(&s->py, "woken", 1, 1), 0);
        fake_take_gil(&s->py, s->thread);
        assert_int_equal(take_exact_tick(&self, false).accepted, 1 + IDLE_THREADS);
        assert_int_equal(self.steps_aside, tick + 1);
    }
    assert_int_equal(finish(&self, "woken app.py:1, " GOOD_STACK), 1);
}

/* The runtime's list of interpreters is the last thing in each copy. */
static bool ends_copy(const fake_hold *self, uint64_t address) {
    const fake_python *py = &self->scene->py;
    return address == py->runtime + (uint64_t)py->layout.runtime_interpreters;
}

static void pass_gil_after_first_copy(fake_memory *memory, uint64_t address, size_t size) {
    (void)size;
    fake_hold *self = memory->hook_context;
    if (ends_copy(self, address) && self->copies++ == 0) {
        show_true_callee_once_kept(self);
        fake_take_gil(&self->scene->py, self->other);
    }
}

/* Recognising the other thread's stack takes a second copy, which shows a new holder. */
static void holder_that_was_read_running_is_not_taken_for_idle(scene *s) {
    uint64_t leaf = fake_code(&s->py, "leaf", 1, 1);
    uint64_t other = s->thread; /* the older thread is read first */
    s->thread = add_good_thread(s, s->py.interpreter);
    s->inner = fake_call(&s->py, s->thread, leaf, INNER_UNIT);
    fake_hold self = start(s);
    self.other = other;
    take_exact_tick(&self, false);
    fake_take_gil(&s->py, other);
    fake_take_gil(&s->py, s->thread);
    self.breaks = INT32_MAX; /* so that no stack is carried into the next tick */
    take_exact_tick(&self, false);
    self.breaks = 0;
    fake_call(&s->py, other, leaf, INNER_UNIT);
    show_stray_callee(s);
    s->py.memory.hook_context = &self;
    s->py.memory.before_read = pass_gil_after_first_copy;
    assert_int_equal(take_exact_tick(&self, true).accepted, 2);
    s->py.memory.before_read = NULL;
    s->py.memory.hook_context = NULL;
    assert_int_equal(finish(&self, "leaf app.py:121, " GOOD_STACK), 1 + 2);
}

static void unlink_holder(fake_hold *self) {
    fake_unlink_thread(&self->scene->py, self->scene->thread);
    self->before_work = NULL;
}

/* The tasks need a new listing within the hold, which frees what is kept of the held thread. */
static void held_thread_may_be_gone_when_tasks_are_read(scene *s) {
    add_good_thread(s, s->py.interpreter);
    fake_hold self = start_with(s, (pyu_sampler_options){.tasks = PYU_TASKS_ALL});
    self.before_work = unlink_holder;
    assert_int_equal(take_exact_tick(&self, false).accepted, 1);
    assert_int_equal(finish(&self, GOOD_STACK), 1);
}

static void add_thread_after_first_copy(fake_memory *memory, uint64_t address, size_t size) {
    (void)size;
    fake_hold *self = memory->hook_context;
    if (self->holds && ends_copy(self, address) && self->copies++ == 0) {
        fake_add_thread(&self->scene->py, self->scene->py.interpreter);
        self->before_work = show_true_callee_once_kept;
    }
}

static void stacks_are_of_the_hold_in_which_the_tasks_were_read(scene *s) {
    fake_hold self = start_with(s, (pyu_sampler_options){.tasks = PYU_TASKS_ALL});
    show_stray_callee(s);
    s->py.memory.hook_context = &self;
    s->py.memory.before_read = add_thread_after_first_copy;
    assert_int_equal(take_exact_tick(&self, false).accepted, 1);
    s->py.memory.before_read = NULL;
    s->py.memory.hook_context = NULL;
    assert_int_equal(self.holds, 2);
    assert_int_equal(finish(&self, GOOD_STACK), 1);
}

/* Until a new thread runs, its state names the thread that started it. */
static void child_of_a_chosen_thread_is_left_out(scene *s) {
    pyu_thread_id parent = {(uint64_t)getpid(), FAKE_GET(&s->py, s->thread, thread_pthread)};
    uint64_t child = fake_add_thread(&s->py, s->py.interpreter);
    FAKE_SET(&s->py, child, thread_tid, parent.tid);
    FAKE_SET(&s->py, child, thread_pthread, parent.pthread);
    fake_hold self = start_with(s, (pyu_sampler_options){.threads = &parent, .thread_count = 1});
    assert_int_equal(take_exact_tick(&self, false).accepted, 1);
    fake_take_gil(&s->py, child);
    FAKE_SET(&s->py, child, thread_tid, parent.tid + 1);
    FAKE_SET(&s->py, child, thread_pthread, child);
    fake_call_from_c(&s->py, child, fake_code(&s->py, "child", 1, 1), 0);
    fake_take_gil(&s->py, s->thread);
    assert_int_equal(take_exact_tick(&self, false).accepted, 1);
    assert_int_equal(finish(&self, GOOD_STACK), 2);
}

static bool has_gil(const pyu_layout *layout) {
    return !layout->free_threaded;
}

static bool has_frames_on_heap(const pyu_layout *layout) {
    return !has_chunks(layout);
}

int main(void) {
    static const scene_test tests[] = {
        SCENE_TEST(read_in_a_broken_hold_is_discarded, NULL),
        SCENE_TEST(hold_that_fails_calls_for_a_stop, NULL),
        SCENE_TEST(running_read_only_recognises_stacks, NULL),
        SCENE_TEST(move_of_the_gil_breaks_a_hold, has_gil),
        SCENE_TEST(idle_threads_are_read_after_the_hold, has_gil),
        SCENE_TEST(holder_that_was_read_running_is_not_taken_for_idle, has_frames_on_heap),
        SCENE_TEST(held_thread_may_be_gone_when_tasks_are_read, has_gil),
        SCENE_TEST(stacks_are_of_the_hold_in_which_the_tasks_were_read, has_gil),
        SCENE_TEST(child_of_a_chosen_thread_is_left_out, has_gil),
    };
    return run_scene_tests(tests, PYU_COUNT_OF(tests));
}
