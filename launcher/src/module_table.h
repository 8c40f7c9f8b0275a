/* The modules that unwinding has met. Each is found and handed to libdw at its first frame. */
#ifndef PYU_SHELL_MODULE_TABLE_H
#define PYU_SHELL_MODULE_TABLE_H

#include "pyunwind.h"
#include "symbolizer.h"

/* A file, or a mapping of code that has none. The strings need last only until the next call. */
typedef struct pyu_found_module {
    uint64_t start, end;
    const char *path;    /* as the target names it; NULL for generated code */
    const char *problem; /* why its file cannot be used, or NULL */
    int descriptor;      /* of its file, which the table takes over; or -1 */
} pyu_found_module;

typedef struct pyu_module_source {
    void *context;
    /* False if nothing is mapped at the address. */
    bool (*find)(void *context, uint64_t address, pyu_found_module *module);
    /* Opens a file by the target's name for it. Returns a descriptor, or -1. */
    int (*open)(void *context, const char *path);
} pyu_module_source;

typedef struct pyu_module {
    uint64_t start, end;
    char *path, *problem;
    const char *name; /* the last part of the path */
    int descriptor;   /* until libdw takes it */
    const pyu_module_source *source;
    pyu_symbolizer symbolizer;
} pyu_module;

typedef struct pyu_module_table {
    Dwfl *dwfl;
    pyu_module_source source;
    PYU_ARRAY(pyu_module *) modules;
} pyu_module_table;

/* Each of these is false when memory runs out. The table must not move. */
bool pyu_module_table_init(pyu_module_table *table, const pyu_module_source *source);
/* `*module` is NULL if nothing is mapped at the address. */
bool pyu_module_table_find(pyu_module_table *table, uint64_t address, pyu_module **module);
void pyu_module_table_free(pyu_module_table *table);

#endif
