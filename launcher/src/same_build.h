/* Whether an ELF file is the one that a process has mapped, or another build of that name. */
#ifndef PYU_SHELL_SAME_BUILD_H
#define PYU_SHELL_SAME_BUILD_H

#include "pyunwind.h"

typedef enum pyu_build_match {
    PYU_BUILD_SAME = 0,
    PYU_BUILD_UNKNOWN = 1, /* the memory lacks all that would tell */
    PYU_BUILD_OTHER = 2,
    PYU_BUILD_NOT_ELF = 3,
} pyu_build_match;

/* `start` is the address at which the file's first byte is mapped. */
PYU_API pyu_build_match pyu_compare_build(int descriptor, uint64_t start, const pyu_memory *memory);

#endif
