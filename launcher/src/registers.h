/* A thread's general registers, as Linux gives them to a tracer and writes them in a core. */
#ifndef PYU_SHELL_REGISTERS_H
#define PYU_SHELL_REGISTERS_H

#include <stdint.h>

enum { PYU_MOST_REGISTERS = 34, PYU_MOST_CALL_REGISTERS = 6 };

typedef struct pyu_registers {
    uint64_t words[PYU_MOST_REGISTERS];
} pyu_registers;

/* Members other than `machine`, the counts and those named dwarf_ are indexes of `words`. */
typedef struct pyu_architecture {
    uint16_t machine; /* as in an ELF header */
    uint8_t count;
    uint8_t pc, sp;
    uint8_t call_count, call[PYU_MOST_CALL_REGISTERS]; /* CALL_REGISTERS of machine.py */
    uint8_t link;           /* holds the return address after a call; 0 if the stack does */
    uint8_t thread_pointer; /* 0 if it is in a set of its own */
    uint8_t dwarf_count, dwarf_sp;
    uint8_t by_dwarf_number[PYU_MOST_REGISTERS];
} pyu_architecture;

/* NULL for any but x86-64 and aarch64. */
const pyu_architecture *pyu_architecture_of(unsigned machine);

#endif
