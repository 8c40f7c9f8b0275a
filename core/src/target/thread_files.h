/* The files of /proc that tell where a thread is, kept open for the threads last asked about. */
#ifndef PYU_TARGET_THREAD_FILES_H
#define PYU_TARGET_THREAD_FILES_H

#include <stdbool.h>
#include <stdint.h>

enum { PYU_OPEN_THREADS = 16, PYU_FILES_OF_A_THREAD = 3 };

typedef struct pyu_open_thread {
    uint64_t tid; /* 0 in a free slot */
    uint64_t last_use;
    int files[PYU_FILES_OF_A_THREAD]; /* -1 until needed */
} pyu_open_thread;

typedef struct pyu_thread_files {
    const char *proc;
    uint64_t pid, uses;
    pyu_open_thread threads[PYU_OPEN_THREADS];
} pyu_thread_files;

typedef struct pyu_thread_stat {
    char state; /* R runs or is ready to, t is stopped by its debugger */
    int processor;
    bool is_real_time;
} pyu_thread_stat;

/* `proc` is "/proc" outside tests, and must outlive the result. */
static inline pyu_thread_files pyu_thread_files_open(const char *proc, uint64_t pid) {
    return (pyu_thread_files){.proc = proc, .pid = pid};
}

void pyu_thread_files_close(pyu_thread_files *files);

/* False if the thread has gone. */
bool pyu_read_thread_stat(pyu_thread_files *files, uint64_t tid, pyu_thread_stat *stat);
/* How often it has been given a processor; 0 if it has gone, or the kernel does not count. */
uint64_t pyu_read_thread_turns(pyu_thread_files *files, uint64_t tid);
/* A thread marks itself asleep before it leaves its processor, and may then not leave at all. Its
 * `syscall` file tells for sure. Where that cannot be read, the mark is believed. */
bool pyu_thread_has_left_processor(pyu_thread_files *files, uint64_t tid);

#endif
