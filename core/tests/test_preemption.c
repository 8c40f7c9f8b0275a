/* The proof that a thread stood still, on a made-up /proc that changes during the read. */
#include "harness.h"
#include "target/preemption.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PID = 1, TID = 1, NO_SUCH_PROCESSOR = 1000, FIFO = 1 };
static const char *const FILES[] = {"stat", "schedstat", "syscall"};

typedef struct fake_thread {
    char proc[64];
    pyu_preemption preemption;
    int here, reads;
    void (*during_read)(struct fake_thread *thread);
} fake_thread;

static const char *path_of(const fake_thread *thread, const char *tail) {
    static char path[128];
    (void)snprintf(path, sizeof path, "%s/1/task/1/%s", thread->proc, tail);
    return path;
}

static void write_file(const fake_thread *thread, const char *name, const char *text) {
    FILE *file = fopen(path_of(thread, name), "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* Its name looks like the fields that follow it. */
static void place(const fake_thread *thread, char state, int processor, int policy) {
    char text[256];
    (void)snprintf(
        text, sizeof text,
        "1 (a) S 7 (b) %c 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 "
        "27 28 29 30 31 32 33 34 35 36 37 38 %d 40 %d 42\n",
        state, processor, policy);
    write_file(thread, "stat", text);
}

static int set_up(void **state) {
    static fake_thread thread;
    thread = (fake_thread){.proc = "/tmp/pyunwind-proc-XXXXXX", .here = pyu_current_processor()};
    assert_true(mkdtemp(thread.proc) && pyu_move_to_processor(thread.here));
    static const char *const folders[] = {"1", "1/task", "1/task/1"};
    for (size_t i = 0; i < PYU_COUNT_OF(folders); i++) {
        char path[128];
        (void)snprintf(path, sizeof path, "%s/%s", thread.proc, folders[i]);
        assert_int_equal(mkdir(path, 0700), 0);
    }
    place(&thread, 'R', thread.here, 0);
    write_file(&thread, "schedstat", "900 800 7\n");
    write_file(&thread, "syscall", "running\n");
    thread.preemption = pyu_preemption_open(thread.proc, PID);
    *state = &thread;
    return 0;
}

static int tear_down(void **state) {
    fake_thread *thread = *state;
    pyu_preemption_close(&thread->preemption);
    for (size_t i = 0; i < PYU_COUNT_OF(FILES); i++)
        unlink(path_of(thread, FILES[i]));
    char path[128];
    (void)snprintf(path, sizeof path, "%s", path_of(thread, ""));
    while (strlen(path) > strlen(thread->proc)) {
        *strrchr(path, '/') = 0;
        assert_int_equal(rmdir(path), 0);
    }
    return 0;
}

static void read_stack(void *context) {
    fake_thread *thread = context;
    thread->reads++;
    if (thread->during_read)
        thread->during_read(thread);
}

static void assert_hold(fake_thread *thread, pyu_hold_result expected) {
    pyu_hold *hold = &thread->preemption.hold;
    thread->reads = 0;
    pyu_preemption_begin(&thread->preemption, true, 1);
    assert_int_equal(hold->run(hold, TID, read_stack, thread), expected);
    assert_int_equal(thread->reads, expected != PYU_HOLD_REFUSED);
}

static void thread_on_our_processor_is_held(void **state) {
    fake_thread *thread = *state;
    assert_hold(thread, PYU_HOLD_KEPT);
    assert_true(thread->preemption.log.preempted_since);
}

static void sleeping_thread_is_held_once_it_has_left_its_processor(void **state) {
    fake_thread *thread = *state;
    place(thread, 'S', NO_SUCH_PROCESSOR, 0);
    assert_hold(thread, PYU_HOLD_REFUSED);
    write_file(thread, "syscall", "202 0x1 0x2\n");
    assert_hold(thread, PYU_HOLD_KEPT);
    assert_false(thread->preemption.log.preempted_since);
}

static void run_here(fake_thread *thread) {
    write_file(thread, "schedstat", "900 800 8\n");
}

static void migrate(fake_thread *thread) {
    place(thread, 'R', thread->here + 1, 0);
    write_file(thread, "schedstat", "900 800 9\n");
}

static void leave(fake_thread *thread) {
    for (size_t i = 0; i < PYU_COUNT_OF(FILES); i++)
        write_file(thread, FILES[i], "");
}

static void thread_that_ran_migrated_or_exited_breaks_the_hold(void **state) {
    fake_thread *thread = *state;
    void (*const changes[])(fake_thread *) = {run_here, migrate, leave};
    for (size_t i = 0; i < PYU_COUNT_OF(changes); i++) {
        place(thread, 'R', thread->here, 0);
        thread->during_read = changes[i];
        assert_hold(thread, PYU_HOLD_BROKEN);
    }
    assert_hold(thread, PYU_HOLD_REFUSED);
}

static void thread_out_of_reach_is_refused(void **state) {
    fake_thread *thread = *state;
    place(thread, 'R', NO_SUCH_PROCESSOR, 0);
    assert_hold(thread, PYU_HOLD_REFUSED);
    place(thread, 'R', thread->here + 1, FIFO);
    assert_hold(thread, PYU_HOLD_REFUSED);
    assert_int_equal(thread->preemption.log.processor, -1);
}

static void kernel_that_counts_no_turns_proves_nothing(void **state) {
    write_file(*state, "schedstat", "0 0 0\n");
    assert_hold(*state, PYU_HOLD_REFUSED);
    pyu_preemption_close(&((fake_thread *)*state)->preemption);
    unlink(path_of(*state, "schedstat"));
    assert_hold(*state, PYU_HOLD_REFUSED);
}

#define PROC_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    static const struct CMUnitTest tests[] = {
        PROC_TEST(thread_on_our_processor_is_held),
        PROC_TEST(sleeping_thread_is_held_once_it_has_left_its_processor),
        PROC_TEST(thread_that_ran_migrated_or_exited_breaks_the_hold),
        PROC_TEST(thread_out_of_reach_is_refused),
        PROC_TEST(kernel_that_counts_no_turns_proves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
