/* What an entered context manager has at hand, with which it may have released a lock. */
#ifndef PYU_ANALYSIS_CONTEXT_MANAGERS_H
#define PYU_ANALYSIS_CONTEXT_MANAGERS_H

#include "objects/object_reader.h"

enum { PYU_MAX_STACKED_MANAGERS = 64 };

typedef struct pyu_managers {
    uint64_t items[1 + PYU_MAX_STACKED_MANAGERS];
    size_t count;
    bool is_cut; /* there are more */
} pyu_managers;

/* The manager itself, and if it is an ExitStack or an AsyncExitStack, those that it has entered. */
bool pyu_list_managers(pyu_object_reader *objects, uint64_t manager, pyu_managers *managers,
                       pyu_error *error);
/* Whether one of its attributes is the lock, or a Condition that was made with it. */
bool pyu_manager_keeps(pyu_object_reader *objects, uint64_t manager, uint64_t lock, bool *keeps,
                       pyu_error *error);

#endif
