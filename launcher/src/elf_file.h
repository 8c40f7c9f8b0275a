/* Symbols and sections of an ELF file that a process has mapped. */
#ifndef PYU_SHELL_ELF_FILE_H
#define PYU_SHELL_ELF_FILE_H

#include "pyunwind.h"

/* Finds a defined symbol, or a section if the name starts with a dot. `start` is the address at
 * which the file's first segment is mapped. False if the name is absent or the file is not ELF. */
PYU_API bool pyu_elf_lookup(int descriptor, uint64_t start, const char *name, uint64_t *address);
/* The name of the variable that holds an address, cut to fit, and how far into it that is. */
PYU_API bool pyu_elf_variable_at(int descriptor, uint64_t start, uint64_t address, char *name,
                                 size_t capacity, uint64_t *offset);

#endif
