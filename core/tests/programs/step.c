/* step PID: prints the verdict and the stack at each machine instruction of one round of a tour. */
#include "tracee.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
    pid_t pid = (pid_t)strtol(argv[1], NULL, 10);
    pyu_error error;
    pyu_process *process = NULL;
    pyu_runtime *runtime = NULL;
    tracee_seize(&pid);
    require(pyu_process_open((uint64_t)pid, &process, &error), &error);
    pyu_target target = tracee_target(&pid, *pyu_process_memory(process));
    require(pyu_runtime_open(&target, &runtime, &error), &error);
    for (tour_progress progress = {0}; !progress.is_over;) {
        pyu_snapshot *snapshot = NULL;
        require(pyu_snapshot_take(runtime, NULL, &snapshot, &error), &error);
        const pyu_thread *thread = pyu_snapshot_thread(snapshot, 0);
        printf("%s", thread->problem ? thread->problem : "complete");
        for (size_t i = thread->frame_count; i-- > 0;)
            print_location(pyu_snapshot_catalog(snapshot), thread->frames[i]);
        putchar('\n');
        tour_follow(&progress, snapshot);
        pyu_snapshot_destroy(snapshot);
        tracee_step(pid);
    }
    pyu_runtime_destroy(runtime);
    pyu_process_destroy(process);
    return 0;
}
