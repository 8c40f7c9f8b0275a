#define _GNU_SOURCE /* NOLINT: the C library's own name, for processor sets and syscall() */
#include "target/processor.h"

#include <sched.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SHORTEST_SLICE = 100000 };

/* The first version of the kernel's struct sched_attr, which older C libraries lack. */
typedef struct attributes {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t slice, deadline, period;
} attributes;

static attributes current_attributes(void) {
    attributes current = {0};
    (void)syscall(SYS_sched_getattr, 0, &current, sizeof current, 0);
    return current;
}

static bool set_attributes(attributes wanted) {
    wanted.size = sizeof wanted;
    return syscall(SYS_sched_setattr, 0, &wanted, 0) == 0;
}

pyu_priority pyu_set_priority(pyu_priority most) {
    if (most == PYU_PRIORITY_REAL_TIME &&
        set_attributes((attributes){.policy = SCHED_FIFO, .priority = 1}))
        return most;
    uint64_t slice = most == PYU_PRIORITY_ORDINARY ? 0 : SHORTEST_SLICE;
    set_attributes(
        (attributes){.policy = SCHED_OTHER, .nice = current_attributes().nice, .slice = slice});
    /* An older kernel accepts a slice, and ignores it. */
    return slice && current_attributes().slice == slice ? PYU_PRIORITY_SHORT_SLICE
                                                        : PYU_PRIORITY_ORDINARY;
}

void pyu_wake_punctually(void) {
    (void)prctl(PR_SET_TIMERSLACK, 1UL);
}

int pyu_current_processor(void) {
    return sched_getcpu();
}

static bool read_allowed(int processor, cpu_set_t *allowed) {
    return processor >= 0 && processor < CPU_SETSIZE &&
           sched_getaffinity(getpid(), sizeof *allowed, allowed) == 0;
}

bool pyu_may_use_processor(int processor) {
    cpu_set_t allowed;
    return read_allowed(processor, &allowed) && CPU_ISSET((size_t)processor, &allowed);
}

bool pyu_move_to_processor(int processor) {
    if (!pyu_may_use_processor(processor))
        return false;
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET((size_t)processor, &only);
    return sched_setaffinity(0, sizeof only, &only) == 0;
}

bool pyu_move_off_processor(int processor) {
    cpu_set_t others;
    if (!read_allowed(processor, &others))
        return false;
    CPU_CLR((size_t)processor, &others);
    return CPU_COUNT(&others) > 0 && sched_setaffinity(0, sizeof others, &others) == 0;
}
