/* Notices the import of trio or greenlet, without a search of sys.modules at each tick. */
#ifndef PYU_SAMPLER_TASK_LIBRARIES_H
#define PYU_SAMPLER_TASK_LIBRARIES_H

#include "unwind/thread_list.h"

typedef struct pyu_task_libraries {
    uint64_t kinds; /* 1 << each pyu_task_kind, other than asyncio, whose library has been seen */
    uint64_t stamp; /* of the tables of modules at the last search */
} pyu_task_libraries;

/* Only a fatal error fails. */
bool pyu_task_libraries_update(pyu_task_libraries *libraries, pyu_object_reader *objects,
                               const pyu_thread_list *list, pyu_error *error);

#endif
