/* starve PID [tasks|waits]: makes each allocation fail in turn, in those entry points or in all
 * others, on a real interpreter that stands still. It prints how many each one makes, or 0 after a
 * fault. */
#include "../exercises.h"
#include "tracee.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool exercise_process(void *pid, uint64_t *digest, pyu_error *error) {
    pyu_process *process = NULL;
    if (!pyu_process_open((uint64_t)*(pid_t *)pid, &process, error))
        return false;
    *digest = pyu_process_is_our_tracee(process);
    pyu_process_destroy(process);
    return true;
}

/* A search of real memory tries thousands of candidates. test_allocations.c has a short one. */
static uint64_t runtime_address;

static size_t look_up_runtime(void *context, const char *name, uint64_t *addresses,
                              size_t capacity) {
    (void)context, (void)capacity;
    *addresses = runtime_address;
    return strcmp(name, "_PyRuntime") == 0;
}

typedef struct searched_subject {
    subject real;
    pyu_process *process;
} searched_subject;

static bool exercise_search(void *context, uint64_t *digest, pyu_error *error) {
    searched_subject self = *(searched_subject *)context;
    pyu_greenlet_search *search = NULL;
    if (!pyu_greenlet_search_take(self.real.runtime, self.process, true, &search, error))
        return false;
    self.real.snapshot.greenlet_search = search;
    self.real.snapshot.variable_frames = 0;
    bool ok = exercise_tasks(&self.real, digest, error);
    pyu_greenlet_search_destroy(search);
    return ok;
}

enum { MOST_THREADS = 256 };

typedef struct waiting_subject {
    const pyu_runtime *runtime;
    pid_t pid;
} waiting_subject;

/* Any call will do, since the library checks the arguments. */
static pyu_futex_call call_of(pid_t pid, uint64_t tid) {
    char text[256];
    (void)snprintf(text, sizeof text, "/proc/%d/task/%lu/syscall", pid, (unsigned long)tid);
    FILE *file = fopen(text, "r");
    char *at = file && fgets(text, sizeof text, file) ? strchr(text, ' ') : NULL;
    uint64_t words[4] = {0};
    for (size_t i = 0; at && i < 4; i++)
        words[i] = strtoull(at, &at, 16);
    if (file)
        (void)fclose(file);
    return (pyu_futex_call){tid, words[0], words[1], words[2], words[3], 0};
}

static bool exercise_waits(void *context, uint64_t *digest, pyu_error *error) {
    static pyu_futex_call calls[MOST_THREADS];
    const waiting_subject *self = context;
    uint32_t call_of_thread[MOST_THREADS];
    pyu_wait waits[MOST_THREADS];
    pyu_inspector *inspector = NULL;
    if (!pyu_inspector_open(self->runtime, &inspector, error))
        return false;
    const pyu_snapshot *snapshot = pyu_inspector_snapshot(inspector);
    size_t count = pyu_snapshot_thread_count(snapshot);
    if (count > MOST_THREADS)
        abort();
    for (uint32_t i = 0; i < count; i++) {
        call_of_thread[i] = i;
        if (!calls[i].tid)
            calls[i] = call_of(self->pid, pyu_snapshot_thread(snapshot, i)->tid);
    }
    bool ok = pyu_inspector_read_waits(inspector, calls, count, call_of_thread, true, waits, error);
    for (size_t i = 0; ok && i < count; i++) {
        const pyu_wait *wait = &waits[i];
        uint64_t facts[] = {wait->address, wait->kind, wait->ownership,
                            wait->owner,   wait->name, wait->taken_at};
        digest_bytes(digest, facts, sizeof facts);
    }
    pyu_inspector_destroy(inspector);
    return ok;
}

static void starve(const char *name, exercise run, void *context) {
    printf("%s %zu\n", name, fail_each_allocation(run, context));
}

int main(int argc, char **argv) {
    if (argc != 2 && argc != 3)
        return 2;
    tracee held;
    tracee_open(&held, argv[1]);
    runtime_address = pyu_runtime_describe(held.runtime)->address;
    held.target.lookup = look_up_runtime;
    subject real = {
        .target = &held.target,
        .runtime = held.runtime,
        .snapshot = {.struct_size = sizeof real.snapshot,
                     .variable_frames = SIZE_MAX,
                     .task_kinds = UINT64_MAX},
    };

    if (argc == 2) {
        starve("process", exercise_process, &held.pid);
        starve("runtime", exercise_runtime, &real);
        starve("snapshot", exercise_snapshot, &real);
        starve("collector", exercise_collector, &real);
        real.sampling =
            (pyu_sampler_options){.mode = PYU_MODE_EXCEPTION, .unwind = unwind_two_frames};
        starve("native", exercise_sampler, &real);
    }
    if (argc == 3 && strcmp(argv[2], "waits") == 0) {
        starve("waits", exercise_waits, &(waiting_subject){held.runtime, held.pid});
    } else {
        starve("tasks", exercise_tasks, &real);
        if (argc == 3)
            starve("search", exercise_search, &(searched_subject){real, held.process});
        real.sampling = (pyu_sampler_options){.tasks = PYU_TASKS_ALL};
        starve("task-samples", exercise_sampler, &real);
    }
    tracee_close(&held);
    return 0;
}
