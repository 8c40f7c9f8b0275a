#ifndef PYU_STACKS_GREENLET_H
#define PYU_STACKS_GREENLET_H

#include "objects/dict.h"

/* A chain with an end of its own is damage, unless this module can account for it. Only a fatal
 * error fails. */
static inline bool pyu_has_greenlets(pyu_heap *heap, uint64_t interpreter, bool *loaded,
                                     pyu_error *error) {
    uint64_t module = 0;
    bool ok = pyu_module_get(heap, interpreter, "greenlet._greenlet", &module, error);
    *loaded = ok && module;
    return ok || !pyu_error_is_fatal(error);
}

#endif
