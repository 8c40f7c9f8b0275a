/* A real interpreter, held and single-stepped with ptrace, for the programs that lit tests run. */
#ifndef TRACEE_H
#define TRACEE_H

#include "pyunwind.h"

#include <sys/types.h>

/* Each of these exits with a message on failure. */
void require(bool ok, const pyu_error *error);
void tracee_seize(pid_t *pid);
void tracee_step(pid_t pid);
/* Without this, a process that was stepped dies of SIGTRAP when its tracer exits. */
void tracee_release(pid_t pid);
/* A target without symbols. `pid` must outlive it. */
pyu_target tracee_target(pid_t *pid, pyu_memory memory);

typedef struct tracee {
    pid_t pid;
    pyu_process *process;
    pyu_target target;
    pyu_runtime *runtime;
} tracee;

/* Seizes the process, and opens its runtime. `self` must stay where it is until it is closed. */
void tracee_open(tracee *self, const char *pid);
void tracee_close(tracee *self);

/* The third frame of targets/tour.py runs through its lines once in a round. */
typedef struct tour_progress {
    int32_t first_line, line;
    bool has_wrapped, is_over;
} tour_progress;

void tour_follow(tour_progress *progress, const pyu_snapshot *snapshot);

/* Prints ";function:line". */
void print_location(const pyu_catalog *catalog, uint32_t location);

#endif
