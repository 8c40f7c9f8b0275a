/* A stopped thread's registers and C stack, to be unwound after it has been let go. */
#ifndef PYU_SHELL_THREAD_COPY_H
#define PYU_SHELL_THREAD_COPY_H

#include "base/array.h"
#include "pyunwind.h"
#include "registers.h"

typedef struct pyu_thread_copy {
    pyu_registers registers; /* first, so that a pointer to the copy is one to them */
    uint64_t tid, thread_pointer;
    uint64_t stack_start;
    pyu_bytes stack;
} pyu_thread_copy;

/* These two are for the tracer of a thread that is in a ptrace stop. `copy` starts zeroed, and
 * keeps its buffer from one use to the next. */
bool pyu_copy_thread(uint64_t tid, pyu_thread_copy *copy);
/* The TLS register; 0 if it cannot be read. */
uint64_t pyu_read_thread_pointer(uint64_t tid);

/* Callbacks that read the copied stack, and nothing else. */
PYU_API void pyu_thread_copy_memory(const pyu_thread_copy *copy, pyu_memory *memory);
/* As in an ELF header. */
PYU_API unsigned pyu_host_machine(void);

#endif
