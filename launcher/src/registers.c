#include "registers.h"

#include <elf.h>
#include <stddef.h>

static const pyu_architecture X86_64 = {
    .machine = EM_X86_64,
    .count = 27,
    .pc = 16,
    .sp = 19,
    .call_count = 5,
    .call = {14, 13, 12, 7, 10},
    .thread_pointer = 21,
    .dwarf_count = 17,
    .dwarf_sp = 7,
    .by_dwarf_number = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16},
};

static const pyu_architecture AARCH64 = {
    .machine = EM_AARCH64,
    .count = 34,
    .pc = 32,
    .sp = 31,
    .call_count = 6,
    .call = {0, 1, 2, 3, 8, 32},
    .link = 30,
    .dwarf_count = 32,
    .dwarf_sp = 31,
    .by_dwarf_number = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                        16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31},
};

const pyu_architecture *pyu_architecture_of(unsigned machine) {
    if (machine == EM_X86_64)
        return &X86_64;
    return machine == EM_AARCH64 ? &AARCH64 : NULL;
}
