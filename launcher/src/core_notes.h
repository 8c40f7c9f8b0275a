/* What the notes of a 64-bit, little-endian Linux core say. */
#ifndef PYU_SHELL_CORE_NOTES_H
#define PYU_SHELL_CORE_NOTES_H

#include "base/array.h"
#include "core_file.h"

#include <libelf.h>

typedef struct pyu_core_notes {
    PYU_ARRAY(pyu_core_thread) threads;
    PYU_ARRAY(pyu_core_mapping) mappings; /* whose paths lie in the notes */
    uint64_t pid, entry_point, vdso;
    uint32_t signal;
} pyu_core_notes;

/* Adds one segment's notes, up to the first that is damaged. False when memory runs out. */
bool pyu_core_notes_add(pyu_core_notes *notes, Elf_Data *segment, unsigned machine);
void pyu_core_notes_free(pyu_core_notes *notes);

#endif
