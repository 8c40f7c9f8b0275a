/* Finds how a frame's code can reach an object. It follows only the attributes that the code names,
 * so it reads little. */
#ifndef PYU_ANALYSIS_OBJECT_PATHS_H
#define PYU_ANALYSIS_OBJECT_PATHS_H

#include "objects/classifier.h"

typedef enum pyu_hop_kind {
    PYU_HOP_VARIABLE,
    PYU_HOP_GLOBAL,    /* `key` indexes the finder's `globals` */
    PYU_HOP_ATTRIBUTE, /* `key` is a str, as for a variable */
    PYU_HOP_CLASS,     /* from an instance to a class that it inherits from */
    PYU_HOP_INDEX,
    PYU_HOP_KEY,
} pyu_hop_kind;

typedef struct pyu_hop {
    uint64_t object; /* that it leads to */
    uint64_t key;
    uint32_t previous; /* a hop, or PYU_NONE */
    uint8_t kind, depth;
} pyu_hop;

typedef struct pyu_global {
    uint64_t name, value;
    uint64_t namespace; /* its module's dict */
} pyu_global;

/* Good for one stop of the target. Zero all but `classifier`. */
typedef struct pyu_path_finder {
    pyu_classifier *classifier;
    PYU_ARRAY(pyu_hop) hops; /* of the last search */
    PYU_ARRAY(pyu_global) globals;
    pyu_map global_by_name; /* by namespace and name; a name of 0 marks the namespace as read */
    pyu_map global_by_value;
    pyu_map code_names; /* by code and name */
    size_t work;
    bool has_main;
} pyu_path_finder;

void pyu_path_finder_free(pyu_path_finder *finder);

/* Makes the globals of a frame's module known, and with the first call those of __main__. */
bool pyu_learn_globals(pyu_path_finder *finder, uint64_t frame, pyu_error *error);
/* A known global that holds the object, or NULL. */
const pyu_global *pyu_global_holding(const pyu_path_finder *finder, uint64_t object);
/* `*last` is the last hop of a shortest path, or PYU_NONE. Only a fatal error fails. */
bool pyu_find_path(pyu_path_finder *finder, uint64_t frame, uint64_t object, bool with_items,
                   uint32_t *last, pyu_error *error);

#endif
