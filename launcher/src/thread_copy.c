#include "thread_copy.h"

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { RED_ZONE = 128, FIRST_READ = 16 << 10, LARGEST_STACK = 16 << 20 };

unsigned pyu_host_machine(void) {
#if defined(__x86_64__)
    return EM_X86_64;
#elif defined(__aarch64__)
    return EM_AARCH64;
#else
    return EM_NONE;
#endif
}

static bool read_registers(uint64_t tid, long set, pyu_registers *registers) {
    struct iovec vector = {registers, sizeof *registers};
    return syscall(SYS_ptrace, PTRACE_GETREGSET, tid, set, &vector) == 0;
}

uint64_t pyu_read_thread_pointer(uint64_t tid) {
    const pyu_architecture *host = pyu_architecture_of(pyu_host_machine());
    pyu_registers registers = {0};
    return host && read_registers(tid, host->thread_pointer ? NT_PRSTATUS : NT_ARM_TLS, &registers)
               ? registers.words[host->thread_pointer]
               : 0;
}

/* Reads until memory ends, in ever larger parts. */
static void copy_stack(pyu_thread_copy *copy, size_t most) {
    pyu_bytes *stack = &copy->stack;
    for (stack->count = 0; stack->count < most;) {
        size_t part = pyu_min(most - stack->count, pyu_max(stack->count, FIRST_READ));
        if (!PYU_RESERVE(*stack, stack->count + part))
            return;
        struct iovec local = {stack->items + stack->count, part};
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): only the kernel looks at it */
        struct iovec remote = {(void *)(uintptr_t)(copy->stack_start + stack->count), part};
        ssize_t copied = process_vm_readv((pid_t)copy->tid, &local, 1, &remote, 1, 0);
        stack->count += copied > 0 ? (size_t)copied : 0;
        if (copied != (ssize_t)part)
            return;
    }
}

bool pyu_copy_thread(uint64_t tid, pyu_thread_copy *copy) {
    const pyu_architecture *host = pyu_architecture_of(pyu_host_machine());
    copy->tid = tid;
    if (!host || !read_registers(tid, NT_PRSTATUS, &copy->registers))
        return false;
    copy->thread_pointer = host->thread_pointer ? copy->registers.words[host->thread_pointer]
                                                : pyu_read_thread_pointer(tid);
    copy->stack_start = copy->registers.words[host->sp] - RED_ZONE;
    /* libc puts the TLS of each thread but the main one at the top of its stack. For any other
     * stack, the difference is large or wraps around. */
    size_t most = pyu_min(copy->thread_pointer - copy->stack_start, LARGEST_STACK);
    copy_stack(copy, most);
    if (!copy->stack.count) { /* the red zone is not mapped, as after an overflow */
        copy->stack_start += RED_ZONE;
        copy_stack(copy, most);
    }
    return true;
}

static bool read_stack(void *context, uint64_t address, void *buffer, size_t size) {
    const pyu_thread_copy *copy = context;
    uint64_t offset = address - copy->stack_start;
    if (offset >= copy->stack.count || size > copy->stack.count - offset)
        return false;
    memcpy(buffer, copy->stack.items + offset, size);
    return true;
}

void pyu_thread_copy_memory(const pyu_thread_copy *copy, pyu_memory *memory) {
    *memory = (pyu_memory){.context = (void *)copy, .read = read_stack};
}
