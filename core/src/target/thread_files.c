#include "target/thread_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STAT, SCHEDSTAT, SYSCALL };
static const char *const NAMES[PYU_FILES_OF_A_THREAD] = {"stat", "schedstat", "syscall"};
/* Numbered as in proc(5) and sched(7). */
enum { STATE_FIELD = 3, PROCESSOR_FIELD = 39, POLICY_FIELD = 41 };
enum { POLICY_FIFO = 1, POLICY_ROUND_ROBIN = 2, POLICY_DEADLINE = 6 };

static void reset(pyu_open_thread *thread, uint64_t tid) {
    for (int i = 0; i < PYU_FILES_OF_A_THREAD; i++) {
        if (thread->tid && thread->files[i] >= 0)
            close(thread->files[i]);
        thread->files[i] = -1;
    }
    thread->tid = tid;
}

void pyu_thread_files_close(pyu_thread_files *files) {
    for (int i = 0; i < PYU_OPEN_THREADS; i++)
        reset(&files->threads[i], 0);
}

static pyu_open_thread *slot_of(pyu_thread_files *files, uint64_t tid) {
    pyu_open_thread *oldest = files->threads;
    for (pyu_open_thread *slot = files->threads; slot < files->threads + PYU_OPEN_THREADS; slot++) {
        if (slot->tid == tid)
            return slot;
        oldest = slot->last_use < oldest->last_use ? slot : oldest;
    }
    reset(oldest, tid);
    return oldest;
}

static bool read_text(pyu_thread_files *files, uint64_t tid, int which, char *text,
                      size_t capacity) {
    if (!tid)
        return false;
    pyu_open_thread *thread = slot_of(files, tid);
    int *file = &thread->files[which];
    thread->last_use = ++files->uses;
    if (*file < 0) {
        char path[256];
        (void)snprintf(path, sizeof path, "%s/%" PRIu64 "/task/%" PRIu64 "/%s", files->proc,
                       files->pid, tid, NAMES[which]);
        *file = open(path, O_RDONLY | O_CLOEXEC);
    }
    ssize_t size = *file < 0 ? 0 : pread(*file, text, capacity - 1, 0);
    if (size < 0) { /* the id may come to name a new thread */
        close(*file);
        *file = -1;
    }
    text[size > 0 ? size : 0] = 0;
    return size > 0;
}

/* `at` is the blank before a field. Returns the one `count` fields on, or NULL. */
static const char *skip_fields(const char *at, int count) {
    while (at && count-- > 0)
        at = strchr(at + 1, ' ');
    return at;
}

bool pyu_read_thread_stat(pyu_thread_files *files, uint64_t tid, pyu_thread_stat *stat) {
    char text[1024];
    if (!read_text(files, tid, STAT, text, sizeof text))
        return false;
    const char *state = skip_fields(strrchr(text, ')'), 1); /* the name can hold anything */
    const char *processor = skip_fields(state, PROCESSOR_FIELD - STATE_FIELD);
    const char *policy_text = skip_fields(processor, POLICY_FIELD - PROCESSOR_FIELD);
    if (!policy_text)
        return false;
    long policy = strtol(policy_text, NULL, 10);
    *stat = (pyu_thread_stat){
        .state = state[1],
        .processor = (int)strtol(processor, NULL, 10),
        .is_real_time =
            policy == POLICY_FIFO || policy == POLICY_ROUND_ROBIN || policy == POLICY_DEADLINE,
    };
    return true;
}

uint64_t pyu_read_thread_turns(pyu_thread_files *files, uint64_t tid) {
    char text[96];
    const char *last =
        read_text(files, tid, SCHEDSTAT, text, sizeof text) ? skip_fields(text, 2) : NULL;
    return last ? strtoull(last, NULL, 10) : 0;
}

bool pyu_thread_has_left_processor(pyu_thread_files *files, uint64_t tid) {
    char text[sizeof "running"];
    return !read_text(files, tid, SYSCALL, text, sizeof text) || strcmp(text, "running") != 0;
}
