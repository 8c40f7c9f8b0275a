#define _GNU_SOURCE /* NOLINT: the C library's own name, for syscall() */
#include "target/os_thread.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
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

bool pyu_os_thread_inspect(uint64_t pid, uint64_t tid, pyu_os_thread *thread) {
    char line[256];
    (void)snprintf(line, sizeof line, "/proc/%" PRIu64 "/task/%" PRIu64 "/status", pid, tid);
    FILE *status = fopen(line, "re");
    if (!status)
        return false;

    *thread = (pyu_os_thread){.own_id = tid};
    char state = 'X';
    uint64_t pending = 0, shared = 0, blocked = 0;
    while (fgets(line, sizeof line, status) && !value_of(line, "SigIgn:")) {
        const char *letter = value_of(line, "State:\t");
        if (letter)
            state = *letter;
        if (value_of(line, "NSpid:\t"))
            thread->own_id = strtoull(strrchr(line, '\t'), NULL, 10);
        thread->has_memory |= value_of(line, "VmSize:") != NULL;
        parse_number(line, "Tgid:", 10, &thread->process);
        parse_number(line, "Threads:", 10, &thread->siblings);
        parse_number(line, "PPid:", 10, &thread->parent);
        parse_number(line, "TracerPid:", 10, &thread->tracer);
        parse_number(line, "SigPnd:", 16, &pending);
        parse_number(line, "ShdPnd:", 16, &shared);
        parse_number(line, "SigBlk:", 16, &blocked);
    }
    (void)fclose(status);
    thread->held = state == 't' || state == 'T';
    thread->stop_pending = has_signal(pending, SIGSTOP);
    thread->interrupt_blocked = has_signal(shared & blocked, SIGINT);
    return state != 'X' && state != 'Z';
}

typedef bool thread_test(uint64_t pid, uint64_t tid, void *context);

/* The first thread that passes, starting with the `likely` one; 0 if none does. */
static uint64_t search(uint64_t pid, uint64_t likely, thread_test *passes, void *context) {
    if (passes(pid, likely, context))
        return likely;
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%" PRIu64 "/task", pid);
    DIR *threads = opendir(path);
    if (!threads)
        return 0;
    uint64_t chosen = 0;
    for (const struct dirent *entry; !chosen && (entry = readdir(threads));) {
        uint64_t tid = strtoull(entry->d_name, NULL, 10);
        if (tid && passes(pid, tid, context))
            chosen = tid;
    }
    closedir(threads);
    return chosen;
}

static bool is_traced(uint64_t pid, uint64_t tid, void *context) {
    (void)context;
    pyu_os_thread thread;
    return pyu_os_thread_inspect(pid, tid, &thread) && thread.tracer != 0;
}

uint64_t pyu_os_thread_choose(uint64_t pid) {
    return search(pid, pid, is_traced, NULL);
}

static bool has_memory(uint64_t pid, uint64_t tid, void *context) {
    (void)context;
    pyu_os_thread thread;
    return pyu_os_thread_inspect(pid, tid, &thread) && thread.has_memory;
}

uint64_t pyu_os_thread_with_memory(uint64_t pid) {
    return search(pid, pid, has_memory, NULL);
}

bool pyu_os_thread_exists(uint64_t pid, uint64_t tid) {
    return syscall(SYS_tgkill, (pid_t)pid, (pid_t)tid, 0) == 0 || errno == EPERM;
}

typedef struct lookup {
    pyu_os_thread_index *index;
    uint64_t own_id;
} lookup;

/* A thread that is known by another id is not asked again, or finding them all would be quadratic.
 */
static bool has_own_id(uint64_t pid, uint64_t tid, void *context) {
    const lookup *wanted = context;
    pyu_os_thread_index *index = wanted->index;
    uint32_t known = pyu_map_get(&index->indexed, tid, 0);
    pyu_os_thread thread;
    if ((known != PYU_NONE && known != wanted->own_id) || !pyu_os_thread_inspect(pid, tid, &thread))
        return false;
    (void)(pyu_map_put(&index->by_own_id, thread.own_id, 0, tid) &&
           pyu_map_put(&index->indexed, tid, 0, thread.own_id));
    return thread.own_id == wanted->own_id;
}

uint64_t pyu_os_thread_find(pyu_os_thread_index *index, uint64_t pid, uint64_t own_id) {
    enum { MOST_INDEXED = 1 << 13 }; /* emptied before the kernel can reuse an id */
    if (index->indexed.count >= MOST_INDEXED) {
        pyu_map_clear(&index->by_own_id);
        pyu_map_clear(&index->indexed);
    }
    uint32_t known = pyu_map_get(&index->by_own_id, own_id, 0);
    return own_id ? search(pid, known == PYU_NONE ? own_id : known, has_own_id,
                           &(lookup){index, own_id})
                  : 0;
}

static bool read_file(uint64_t pid, uint64_t tid, const char *name, char *text, size_t capacity) {
    (void)snprintf(text, capacity, "/proc/%" PRIu64 "/task/%" PRIu64 "/%s", pid, tid, name);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t size = read(file, text, capacity - 1);
    close(file);
    text[size > 0 ? size : 0] = 0;
    return size > 0;
}

static bool only_waits(long call) {
    static const long calls[] = {
        SYS_futex,   SYS_nanosleep,     SYS_clock_nanosleep, SYS_pselect6,
        SYS_ppoll,   SYS_epoll_pwait,   SYS_wait4,           SYS_waitid,
        SYS_accept4, SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_restart_syscall,
#ifdef SYS_poll /* newer architectures lack these */
        SYS_poll,    SYS_select,        SYS_epoll_wait,      SYS_pause,
#endif
    };
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (calls[i] == call)
            return true;
    }
    return false;
}

pyu_activity pyu_os_thread_activity(uint64_t pid, uint64_t tid) {
    char text[128];
    if (!read_file(pid, tid, "syscall", text, sizeof text))
        return pyu_os_thread_exists(pid, tid) ? PYU_ACTIVITY_UNKNOWN : PYU_ACTIVITY_WAIT;
    if (value_of(text, "running"))
        return PYU_ACTIVITY_RUNNING;
    char *rest = NULL;
    long call = strtol(text, &rest, 10);
    if (call < 0) /* the stack pointer follows, and a zombie has none */
        return strtoull(rest, NULL, 16) ? PYU_ACTIVITY_USER_CODE : PYU_ACTIVITY_WAIT;
    return only_waits(call) ? PYU_ACTIVITY_WAIT : PYU_ACTIVITY_CALL;
}

bool pyu_os_thread_stop(uint64_t pid, uint64_t tid) {
    return syscall(SYS_tgkill, (pid_t)pid, (pid_t)tid, SIGSTOP) == 0;
}
