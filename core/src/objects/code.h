/* Code objects: decoding one, and telling whether it is still the one at its address. */
#ifndef PYU_OBJECTS_CODE_H
#define PYU_OBJECTS_CODE_H

#include "base/interner.h"
#include "objects/lines.h"
#include "objects/object_reader.h"

enum { PYU_HASHED_RANGES = 4, PYU_MAX_HASHED_SIZE = PYU_MAX_EXTENT };

typedef struct pyu_code {
    uint64_t address;
    uint32_t function, file; /* strings */
    int32_t first_line;
    uint32_t units;           /* the length of the bytecode, in two-byte units */
    uint32_t first_traceable; /* a frame before this unit has not started */
    uint32_t frame_size;      /* bytes that a frame takes in a chunk */
    pyu_lines lines;
    char *opcode_kinds; /* a pyu_opcode_kind for each unit, once loaded */

    /* Addresses are reused, so identity is a hash over these parts of the target: the header, and
     * where that holds no serial number, the ends of the name, the file and the line table. */
    pyu_range hashed[PYU_HASHED_RANGES];
    uint32_t hashed_count;
    uint64_t identity;
} pyu_code;

/* On failure nothing is left to free. */
bool pyu_code_load(pyu_object_reader *objects, pyu_interner *interner, uint64_t address,
                   pyu_code *code, pyu_error *error);
/* Stands in for _Py_InitCleanup, the constant code of the hidden frame under an inlined __init__.
 * It has no identity to check, so it serves for one read of a stopped target. */
bool pyu_code_assume_init_shim(const pyu_layout *layout, pyu_interner *interner, uint64_t address,
                               pyu_code *code, pyu_error *error);
bool pyu_code_load_opcodes(pyu_object_reader *objects, pyu_code *code, pyu_error *error);
void pyu_code_free(pyu_code *code);

/* Whether fresh copies of the code's hashed ranges show the same, live, object. */
bool pyu_code_is_same(const pyu_layout *layout, const pyu_code *code, const pyu_range *copies);

/* Where a frame's bytecode begins: in 3.14t each thread may run its own copy. */
bool pyu_code_bytecode(pyu_object_reader *objects, const pyu_code *code, int32_t tlbc_index,
                       uint64_t *start, pyu_error *error);

#endif
