/* What the greenlet library keeps in memory. Its structs are private from release 2. */
#ifndef PYU_ANALYSIS_GREENLET_LIBRARY_H
#define PYU_ANALYSIS_GREENLET_LIBRARY_H

#include "base/map.h"
#include "unwind/thread_list.h"

typedef struct pyu_greenlet_library {
    pyu_object_reader *objects;
    const pyu_thread_list *list;
    uint64_t interpreter; /* the first that has loaded it, or 0 */
    uint64_t module;
    unsigned major, minor, micro;
    pyu_map classes;     /* greenlet and all its subclasses */
    uint64_t class_sum;  /* of their addresses, to tell a change */
    int32_t stack_state; /* in the C++ object; -1 in release 1, which has none */
    /* Where that object names its thread's main greenlet: in another greenlet, and in a main one.
     * The members before it vary with each build, so these are 0 until one has shown the place. */
    int32_t main_fields[2];
} pyu_greenlet_library;

/* Leaves `interpreter` 0 if the library is not loaded. Fails with PYU_UNSUPPORTED for a release
 * whose layout is not known. The caller frees it either way. */
bool pyu_greenlet_library_open(pyu_object_reader *objects, const pyu_thread_list *list,
                               pyu_greenlet_library *library, pyu_error *error);
void pyu_greenlet_library_free(pyu_greenlet_library *library);
/* Fails with PYU_UNSUPPORTED for a release that is read like the newest known one. */
bool pyu_check_greenlet_release(const pyu_greenlet_library *library, pyu_error *error);

typedef struct pyu_greenlet {
    bool is_parked; /* it has started, has not ended, is not running, and its thread lives */
    bool is_main;
    uint64_t family;      /* the same for all greenlets of one thread */
    uint64_t stack_start; /* where its part of that thread's C stack was */
    uint64_t top_frame;   /* a frame object; 0 if it runs only C */
} pyu_greenlet;

/* Any address is safe: what is no greenlet is not parked. A damaged greenlet fails. */
bool pyu_read_greenlet(pyu_greenlet_library *library, uint64_t object, pyu_greenlet *greenlet,
                       pyu_error *error);

#endif
