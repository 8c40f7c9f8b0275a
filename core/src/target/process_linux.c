/* Reading a local process without its debugger. */
#define _GNU_SOURCE /* NOLINT: the C library's own name, for process_vm_readv() */
#include "base/error.h"
#include "target/os_thread.h"
#include "target/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { RANGES_PER_CALL = 1024 }; /* the kernel's UIO_MAXIOV */

struct pyu_process {
    pyu_memory memory;
    pid_t pid;
    _Atomic pid_t reader; /* the thread that reads name: one that has exited has no memory */
    int file;             /* /proc/PID/mem, or -1 while process_vm_readv serves */
};

static struct iovec remote_vector(uint64_t address, size_t size) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): only the kernel looks at it */
    return (struct iovec){(void *)(uintptr_t)address, size};
}

static ssize_t read_through(const pyu_process *process, pid_t tid, const struct iovec *local,
                            const struct iovec *remote, size_t count) {
    /* Only the main thread's id stays reserved after its exit. Another may now be a stranger's. */
    if (tid != process->pid && !pyu_os_thread_exists((uint64_t)process->pid, (uint64_t)tid))
        return -1;
    return process_vm_readv(tid, local, count, remote, count, 0);
}

/* Moves on to another thread if the one in use has exited. */
static ssize_t read_vectors(pyu_process *process, const struct iovec *local,
                            const struct iovec *remote, size_t count) {
    ssize_t copied = read_through(process, process->reader, local, remote, count);
    if (copied >= 0 || errno != ESRCH)
        return copied;
    pid_t live = (pid_t)pyu_os_thread_with_memory((uint64_t)process->pid);
    if (!live) {
        errno = ESRCH;
        return -1;
    }
    process->reader = live;
    return read_through(process, live, local, remote, count);
}

static bool read_by_call(void *context, uint64_t address, void *buffer, size_t size) {
    struct iovec local = {buffer, size}, remote = remote_vector(address, size);
    return read_vectors(context, &local, &remote, 1) == (ssize_t)size;
}

static size_t read_many_by_call(void *context, const pyu_range *ranges, size_t count) {
    struct iovec local[RANGES_PER_CALL], remote[RANGES_PER_CALL];
    size_t done = 0;
    while (done < count) {
        size_t batch = count - done < RANGES_PER_CALL ? count - done : RANGES_PER_CALL;
        for (size_t i = 0; i < batch; i++) {
            const pyu_range *range = &ranges[done + i];
            local[i] = (struct iovec){range->buffer, range->size};
            remote[i] = remote_vector(range->address, range->size);
        }
        ssize_t copied = read_vectors(context, local, remote, batch);
        size_t left = copied < 0 ? 0 : (size_t)copied;
        for (size_t i = 0; i < batch; i++, done++) {
            if (left < local[i].iov_len)
                return done;
            left -= local[i].iov_len;
        }
    }
    return done;
}

static bool read_by_file(void *context, uint64_t address, void *buffer, size_t size) {
    const pyu_process *process = context;
    return address <= INT64_MAX &&
           pread(process->file, buffer, size, (off_t)address) == (ssize_t)size;
}

/* Address 0 is as good as any: a refusal comes before the address is looked at. */
static bool call_is_allowed(pyu_process *process) {
    char byte;
    return read_by_call(process, 0, &byte, 1) || errno == EFAULT;
}

bool pyu_process_open(uint64_t pid, pyu_process **process, pyu_error *error) {
    *process = NULL;
    if (pid == 0 || pid > INT32_MAX)
        return PYU_FAIL(error, PYU_BAD_ARGUMENT, 0, "%" PRIu64 " is not a process id", pid);
    pyu_process *opened = malloc(sizeof *opened);
    if (!opened)
        return PYU_FAIL_MEMORY(error);
    pyu_os_thread thread;
    if (pyu_os_thread_inspect(pid, pid, &thread))
        pid = thread.process; /* a debugger can attach by the id of any thread */
    uint64_t live = pyu_os_thread_with_memory(pid);
    *opened = (pyu_process){
        .memory = {opened, read_by_call, read_many_by_call},
        .pid = (pid_t)pid,
        .reader = (pid_t)(live ? live : pid),
        .file = -1,
    };
    if (!call_is_allowed(opened)) {
        char path[64];
        (void)snprintf(path, sizeof path, "/proc/%d/mem", (int)opened->reader);
        opened->memory = (pyu_memory){opened, read_by_file, NULL};
        opened->file = open(path, O_RDONLY | O_CLOEXEC);
        if (opened->file < 0) {
            pyu_error_set(error, PYU_SYSTEM, 0, "cannot open %s: %s", path, strerror(errno));
            free(opened);
            return false;
        }
    }
    *process = opened;
    return true;
}

void pyu_process_destroy(pyu_process *process) {
    if (process && process->file >= 0)
        close(process->file);
    free(process);
}

bool pyu_process_is_our_tracee(const pyu_process *process) {
    pyu_os_thread thread, tracer;
    uint64_t self = (uint64_t)getpid();
    uint64_t pid = pyu_process_id(process);
    return pyu_os_thread_inspect(pid, pyu_os_thread_choose(pid), &thread) &&
           pyu_os_thread_inspect(thread.tracer, thread.tracer, &tracer) &&
           (tracer.process == self || tracer.parent == self);
}

const pyu_memory *pyu_process_memory(const pyu_process *process) {
    return &process->memory;
}

const char *pyu_process_read_path(const pyu_process *process) {
    return process->file < 0 ? "process_vm_readv" : "/proc/PID/mem, as process_vm_readv is refused";
}

uint64_t pyu_process_id(const pyu_process *process) {
    return process ? (uint64_t)process->pid : 0;
}
