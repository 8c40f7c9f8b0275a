/* Reading a local process without its debugger. */
#define _GNU_SOURCE /* NOLINT: the C library's own name, for process_vm_readv() */
#include "base/error.h"
#include "memory/task.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { RANGES_PER_CALL = 1024 }; /* the kernel's UIO_MAXIOV */

struct pyu_process {
    pyu_memory memory;
    pid_t pid;
    pid_t reader; /* a live thread: a main thread that has exited has no memory */
    int file;     /* /proc/PID/mem, or -1 while process_vm_readv serves */
};

static struct iovec remote_vector(uint64_t address, size_t size) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): only the kernel looks at it */
    return (struct iovec){(void *)(uintptr_t)address, size};
}

static bool read_by_call(void *context, uint64_t address, void *buffer, size_t size) {
    const pyu_process *process = context;
    struct iovec local = {buffer, size}, remote = remote_vector(address, size);
    return process_vm_readv(process->reader, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static size_t read_many_by_call(void *context, const pyu_range *ranges, size_t count) {
    const pyu_process *process = context;
    struct iovec local[RANGES_PER_CALL], remote[RANGES_PER_CALL];
    size_t done = 0;
    while (done < count) {
        size_t batch = count - done < RANGES_PER_CALL ? count - done : RANGES_PER_CALL;
        for (size_t i = 0; i < batch; i++) {
            const pyu_range *range = &ranges[done + i];
            local[i] = (struct iovec){range->buffer, range->size};
            remote[i] = remote_vector(range->address, range->size);
        }
        ssize_t copied = process_vm_readv(process->reader, local, batch, remote, batch, 0);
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
    uint64_t live = pyu_task_choose(pid);
    *opened = (pyu_process){
        .memory = {opened, read_by_call, read_many_by_call},
        .pid = (pid_t)pid,
        .reader = (pid_t)(live ? live : pid),
        .file = -1,
    };
    if (!call_is_allowed(opened)) {
        char path[64];
        (void)snprintf(path, sizeof path, "/proc/%d/mem", opened->reader);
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
    pyu_task task, tracer;
    uint64_t self = (uint64_t)getpid();
    return pyu_task_inspect(pyu_process_id(process), (uint64_t)process->reader, &task) &&
           pyu_task_inspect(task.tracer, task.tracer, &tracer) &&
           (tracer.process == self || tracer.parent == self);
}

const pyu_memory *pyu_process_memory(const pyu_process *process) {
    return &process->memory;
}

const char *pyu_process_read_path(const pyu_process *process) {
    return process->file < 0 ? "process_vm_readv" : "/proc/PID/mem, as process_vm_readv is refused";
}

uint64_t pyu_process_id(const pyu_process *process) {
    return (uint64_t)process->pid;
}
