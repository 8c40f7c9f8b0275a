/* A code object's instructions, and where control can go from each. */
#ifndef PYU_ANALYSIS_BYTECODE_H
#define PYU_ANALYSIS_BYTECODE_H

#include "objects/code.h"

/* What is known of one unit. Only `start` and the line hold for a cache unit. */
typedef struct pyu_instruction {
    uint32_t start;           /* the first unit of the instruction that it belongs to */
    uint32_t next;            /* the unit after its caches */
    uint32_t target, handler; /* of its jump and of its exceptions, or PYU_NONE */
    uint32_t block;           /* to 3.10: the instruction that set that handler up */
    int32_t line;
    uint32_t argument;
    uint8_t opcode;
    char flow; /* a pyu_opcode_flow */
    bool is_reached, is_target;
    bool starts_range; /* to 3.9: the line table has a step here, even one back to the same line */
} pyu_instruction;

struct pyu_bytecode {
    pyu_bytecode_info info;
    pyu_code code;
    pyu_layout layout;
    pyu_instruction *units;
    uint32_t second_range;             /* to 3.9: where it starts, or 0 if there is only one */
    PYU_ARRAY(pyu_line_entry) entries; /* the last answer */
};

/* As pyu_bytecode_open. */
bool pyu_bytecode_read(pyu_object_reader *objects, uint64_t code, pyu_bytecode **bytecode,
                       pyu_error *error);

typedef struct pyu_edge {
    uint32_t from, to;
    bool is_exception;
} pyu_edge;

enum { PYU_MAX_EDGES = 4 };

/* Stores the ways out of an instruction, and returns how many there are. */
size_t pyu_edges_of(const pyu_bytecode *bytecode, uint32_t unit, pyu_edge edges[PYU_MAX_EDGES]);

/* An entry of the exception table, from 3.11. */
typedef struct pyu_handler {
    uint64_t start, end; /* the units that it covers */
    uint32_t target;
    uint32_t depth; /* how many slots of the value stack outlive an exception */
} pyu_handler;

/* Copies the bytes object in a member of a code object. */
bool pyu_read_code_table(pyu_object_reader *objects, uint64_t code, int32_t field, pyu_bytes *table,
                         pyu_error *error);
/* Start with `*at` 0. False after the last. */
bool pyu_next_handler(const pyu_bytes *table, size_t *at, pyu_handler *handler);
/* Replaces an opcode whose flow is hidden by the one that it hides. */
bool pyu_restore_opcode(pyu_object_reader *objects, uint64_t code, uint32_t unit, uint8_t *opcode,
                        pyu_error *error);

#endif
