/* Unwinds a thread's C stack with libdw, from its registers and any copy of its memory. */
#ifndef PYU_SHELL_NATIVE_UNWINDER_H
#define PYU_SHELL_NATIVE_UNWINDER_H

#include "module_table.h"
#include "registers.h"

typedef struct pyu_unwinder pyu_unwinder;

/* An inlined function is a frame with the pc and sp of the one that holds it. The strings last as
 * long as the unwinder, and are NULL if unknown. */
typedef struct pyu_unwound_frame {
    uint64_t pc, sp;
    const char *function, *module, *file;
    int line;
} pyu_unwound_frame;

/* It lasts until the next unwind. */
typedef struct pyu_unwound {
    const pyu_unwound_frame *frames; /* innermost first */
    size_t count;
    const char *problem; /* why it ended early, or NULL */
} pyu_unwound;

/* `machine` is as in an ELF header. */
PYU_API bool pyu_unwinder_create(unsigned machine, const pyu_module_source *source,
                                 pyu_unwinder **unwinder, pyu_error *error);
PYU_API void pyu_unwinder_destroy(pyu_unwinder *unwinder);
/* Does now the slow work of the first unwind through the module at an address. `*module` is as in
 * its frames. False when memory runs out. */
PYU_API bool pyu_unwinder_load(pyu_unwinder *unwinder, uint64_t address, const char **module);
/* Gives up to `most` frames. It fails only when memory runs out. */
PYU_API bool pyu_unwinder_unwind(pyu_unwinder *unwinder, const pyu_registers *registers,
                                 const pyu_memory *memory, size_t most, bool with_source,
                                 pyu_unwound *unwound, pyu_error *error);

#endif
