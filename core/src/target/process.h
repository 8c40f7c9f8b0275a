/* What the rest of the library needs of the direct reader, besides pyunwind.h. */
#ifndef PYU_TARGET_PROCESS_H
#define PYU_TARGET_PROCESS_H

#include "pyunwind.h"

/* 0 for NULL. */
uint64_t pyu_process_id(const pyu_process *process);

#endif
