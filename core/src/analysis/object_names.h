/* Names an object as a programmer would: by the variables and attributes that lead to it. */
#ifndef PYU_ANALYSIS_OBJECT_NAMES_H
#define PYU_ANALYSIS_OBJECT_NAMES_H

#include "analysis/object_paths.h"
#include "base/interner.h"

typedef struct pyu_object_name {
    uint32_t text;  /* a string, or PYU_NONE */
    bool is_global; /* it starts at a module, so no other object has this name */
} pyu_object_name;

/* `frames` are the addresses of those that use the object, innermost first; a 0 is skipped. The
 * best name starts at a module, as `bank.RENT.lock` does. Otherwise it starts at a variable, or at
 * the class of `self`: `sink.lock`, `<Account>.lock`. Only a fatal error fails. */
bool pyu_name_object(pyu_path_finder *finder, const uint64_t *frames, size_t frame_count,
                     uint64_t object, pyu_interner *interner, pyu_object_name *name,
                     pyu_error *error);

#endif
