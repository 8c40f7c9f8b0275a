/* An ELF core, mapped: its memory, its threads, and the files that its process had mapped. */
#ifndef PYU_SHELL_CORE_FILE_H
#define PYU_SHELL_CORE_FILE_H

#include "pyunwind.h"
#include "registers.h"

typedef struct pyu_core pyu_core;

typedef struct pyu_core_segment {
    uint64_t start, end;
    uint64_t offset; /* in the core */
    uint64_t dumped; /* how many of its bytes were written there */
    uint64_t kept;   /* and how many of those a cut has left */
    bool is_writable, is_executable;
} pyu_core_segment;

typedef struct pyu_core_mapping {
    uint64_t start, end;
    uint64_t offset; /* in the file */
    const char *path;
} pyu_core_mapping;

typedef struct pyu_core_thread {
    uint64_t tid, thread_pointer;
    uint64_t call[PYU_MOST_CALL_REGISTERS], call_count; /* as the architecture lists them */
    pyu_registers registers;
} pyu_core_thread;

/* Whatever the core does not say is 0. */
typedef struct pyu_core_info {
    pyu_memory memory;
    pyu_memory dumped;                /* without what comes from `files` */
    const pyu_core_segment *segments; /* by address */
    size_t segment_count;
    const pyu_core_mapping *mappings;
    size_t mapping_count;
    const pyu_core_thread *threads; /* the one that got the signal comes first */
    size_t thread_count;
    uint64_t pid, entry_point, vdso;
    uint32_t machine, signal, pointer_size;
    bool big_endian;
} pyu_core_info;

/* `files` reads the constant data that a core leaves out, and may be NULL. The descriptor stays the
 * caller's, and must stay open. */
PYU_API bool pyu_core_open(int descriptor, const pyu_memory *files, pyu_core **core,
                           pyu_error *error);
PYU_API const pyu_core_info *pyu_core_describe(const pyu_core *core);
PYU_API void pyu_core_destroy(pyu_core *core);

#endif
