#define _GNU_SOURCE /* NOLINT: the C library's own name, for syscall() */
#include "memory/task.h"

#include <dirent.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What follows `key` if the line starts with it. */
static const char *value_of(const char *line, const char *key) {
    size_t length = strlen(key);
    return strncmp(line, key, length) == 0 ? line + length : NULL;
}

static void parse_number(const char *line, const char *key, int base, uint64_t *number) {
    const char *value = value_of(line, key);
    if (value)
        *number = strtoull(value, NULL, base);
}

static bool has_signal(uint64_t set, int number) {
    return (set >> (number - 1)) & 1;
}

bool pyu_task_inspect(uint64_t pid, uint64_t tid, pyu_task *task) {
    char line[256];
    (void)snprintf(line, sizeof line, "/proc/%" PRIu64 "/task/%" PRIu64 "/status", pid, tid);
    FILE *status = fopen(line, "re");
    if (!status)
        return false;

    *task = (pyu_task){0};
    char state = 'X';
    uint64_t pending = 0, shared = 0, blocked = 0;
    while (fgets(line, sizeof line, status) && !value_of(line, "SigIgn:")) {
        const char *letter = value_of(line, "State:\t");
        if (letter)
            state = *letter;
        parse_number(line, "Tgid:", 10, &task->process);
        parse_number(line, "PPid:", 10, &task->parent);
        parse_number(line, "TracerPid:", 10, &task->tracer);
        parse_number(line, "SigPnd:", 16, &pending);
        parse_number(line, "ShdPnd:", 16, &shared);
        parse_number(line, "SigBlk:", 16, &blocked);
    }
    (void)fclose(status);
    task->held = state == 't' || state == 'T';
    task->stop_pending = has_signal(pending, SIGSTOP);
    task->interrupt_blocked = has_signal(shared & blocked, SIGINT);
    return state != 'X' && state != 'Z';
}

static bool is_traced(uint64_t pid, uint64_t tid) {
    pyu_task task;
    return pyu_task_inspect(pid, tid, &task) && task.tracer != 0;
}

uint64_t pyu_task_choose(uint64_t pid) {
    if (is_traced(pid, pid))
        return pid;
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%" PRIu64 "/task", pid);
    DIR *tasks = opendir(path);
    if (!tasks)
        return 0;
    uint64_t chosen = 0;
    for (const struct dirent *entry; !chosen && (entry = readdir(tasks));) {
        uint64_t tid = strtoull(entry->d_name, NULL, 10);
        if (tid && is_traced(pid, tid))
            chosen = tid;
    }
    closedir(tasks);
    return chosen;
}

bool pyu_task_stop(uint64_t pid, uint64_t tid) {
    return syscall(SYS_tgkill, (pid_t)pid, (pid_t)tid, SIGSTOP) == 0;
}
