/* starve PID [tasks]: makes each allocation fail in turn, in every entry point or in those of
 * tasks, on a real interpreter that stands still. It prints how many each one makes, or 0 after a
 * fault. */
#include "../exercises.h"
#include "tracee.h"

#include <stdio.h>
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
    starve("tasks", exercise_tasks, &real);
    if (argc == 3)
        starve("search", exercise_search, &(searched_subject){real, held.process});
    real.sampling = (pyu_sampler_options){.tasks = PYU_TASKS_ALL};
    starve("task-samples", exercise_sampler, &real);
    tracee_close(&held);
    return 0;
}
