/* Turns an address in one module into functions, files and lines. */
#ifndef PYU_SHELL_SYMBOLIZER_H
#define PYU_SHELL_SYMBOLIZER_H

#include "base/array.h"
#include "base/map.h"

#include <elfutils/libdwfl.h>

/* Its strings are its own, and are NULL if unknown. */
typedef struct pyu_source_frame {
    char *function, *file;
    int line;
} pyu_source_frame;

typedef PYU_ARRAY(pyu_source_frame) pyu_source_frames;

typedef struct pyu_code_range {
    uint64_t start, end;
    uint64_t rank;    /* of those with one start, the highest counts */
    const char *name; /* of a symbol */
    Dwarf_Off scope;  /* or a compilation unit, a function or a block */
} pyu_code_range;

typedef PYU_ARRAY(pyu_code_range) pyu_code_ranges;

/* libdw searches symbols and scopes one by one, and finds units only through a table that Clang
 * leaves out. So this keeps an index of each, from its first use. With no module, it knows nothing.
 */
typedef struct pyu_symbolizer {
    Dwfl_Module *module;
    bool is_indexed;
    Dwarf *dwarf;
    Dwarf_Addr bias;
    pyu_code_ranges symbols, units;
    PYU_ARRAY(pyu_code_ranges) children; /* of each scope that was entered */
    pyu_map children_by_scope;
} pyu_symbolizer;

/* Reads its symbols and DWARF now, unless it has. False when memory runs out. */
bool pyu_symbolizer_load(pyu_symbolizer *symbolizer);
/* Appends the functions that were inlined at the address, innermost first, and then the one that
 * holds them. False when memory runs out. */
bool pyu_symbolize(pyu_symbolizer *symbolizer, uint64_t address, bool with_source,
                   pyu_source_frames *frames);
void pyu_symbolizer_free(pyu_symbolizer *symbolizer);
void pyu_source_frames_free(pyu_source_frames *frames);
/* A copy to free, demangled and without a version. NULL when memory runs out. */
char *pyu_plain_symbol(const char *name);

#endif
