/* The variables of frames, as text. */
#ifndef PYU_REPR_LOCALS_H
#define PYU_REPR_LOCALS_H

#include "base/interner.h"
#include "repr/repr.h"

typedef PYU_ARRAY(pyu_variable) pyu_variables;

typedef struct pyu_locals {
    pyu_object_reader *objects;
    pyu_interner *interner;
    uint64_t interpreter;

    pyu_printer *printer;
    pyu_map texts; /* from an object to its string: deep stacks pass the same ones down */
    pyu_bytes scratch;
    pyu_variables variables; /* of the current stack */
    size_t spent;            /* bytes of text in that stack */
    size_t spent_before;     /* and in all earlier ones */
} pyu_locals;

/* The arguments are as for pyu_printer_create, and the interner must outlive the result too. */
static inline pyu_locals pyu_locals_open(pyu_object_reader *objects, pyu_interner *interner,
                                         uint64_t interpreter) {
    return (pyu_locals){.objects = objects, .interner = interner, .interpreter = interpreter};
}

/* Adds the variables of the frame at `address`, or the reason why some are missing. Only a fatal
 * error fails. */
bool pyu_locals_add_frame(pyu_locals *locals, uint64_t address, uint32_t number, pyu_error *error);
/* Ends a stack, and hands over its variables for the caller to free. */
pyu_variables pyu_locals_take(pyu_locals *locals);
void pyu_locals_free(pyu_locals *locals);

#endif
