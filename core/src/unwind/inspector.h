/* What the inspector's readers of threads and of objects share. */
#ifndef PYU_UNWIND_INSPECTOR_H
#define PYU_UNWIND_INSPECTOR_H

#include "objects/hash_tables.h"
#include "repr/repr.h"
#include "unwind/snapshot.h"
#include "unwind/walker.h"

struct pyu_inspector {
    pyu_snapshot *snapshot; /* its threads are in the order of `list` */
    pyu_object_reader objects;
    pyu_code_cache codes;
    pyu_walker walker;
    pyu_thread_list list;
    pyu_stack stack;      /* the last one walked */
    pyu_printer *printer; /* made when an object is first read */
    pyu_bytes contents;   /* the last answers about objects */
    pyu_addresses candidates;
};

/* Makes `printer`, whose classifier serves the other readers too. */
bool pyu_inspector_open_printer(pyu_inspector *inspector, pyu_error *error);

static inline uint64_t pyu_main_interpreter(const pyu_inspector *inspector) {
    const pyu_thread_list *list = &inspector->list;
    return list->interpreters.count ? list->interpreters.items[0].address : 0;
}

#endif
