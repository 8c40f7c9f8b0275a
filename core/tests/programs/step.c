/* step PID: prints the verdict and the stack at each machine instruction of one round of a tour. */
#include "tracee.h"

#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
    tracee held;
    tracee_open(&held, argv[1]);
    pyu_error error;
    for (tour_progress progress = {0}; !progress.is_over;) {
        pyu_snapshot *snapshot = NULL;
        require(pyu_snapshot_take(held.runtime, NULL, &snapshot, &error), &error);
        const pyu_thread *thread = pyu_snapshot_thread(snapshot, 0);
        printf("%s", thread->problem ? thread->problem : "complete");
        for (size_t i = thread->frame_count; i-- > 0;)
            print_location(pyu_snapshot_catalog(snapshot), thread->frames[i]);
        putchar('\n');
        tour_follow(&progress, snapshot);
        pyu_snapshot_destroy(snapshot);
        tracee_step(held.pid);
    }
    tracee_close(&held);
    return 0;
}
