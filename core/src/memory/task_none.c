/* The stand-in for builds without the direct reader, which can open no process. */
#include "memory/task.h"

uint64_t pyu_process_id(const pyu_process *process) {
    (void)process;
    return 0;
}

bool pyu_task_inspect(uint64_t pid, uint64_t tid, pyu_task *task) {
    (void)pid, (void)tid, (void)task;
    return false;
}

uint64_t pyu_task_choose(uint64_t pid) {
    (void)pid;
    return 0;
}

bool pyu_task_stop(uint64_t pid, uint64_t tid) {
    (void)pid, (void)tid;
    return false;
}

uint64_t pyu_task_find(uint64_t pid, uint64_t tid) {
    (void)pid, (void)tid;
    return 0;
}

uint64_t pyu_task_with_memory(uint64_t pid) {
    (void)pid;
    return 0;
}

pyu_activity pyu_task_activity(uint64_t pid, uint64_t tid) {
    (void)pid, (void)tid;
    return PYU_ACTIVITY_UNKNOWN;
}

void pyu_task_keep_clear_of(uint64_t pid, uint64_t tid) {
    (void)pid, (void)tid;
}
