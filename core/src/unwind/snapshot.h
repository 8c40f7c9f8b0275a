/* The threads of a stopped target, as pyunwind.h shows them. An inspector fills one. */
#ifndef PYU_UNWIND_SNAPSHOT_H
#define PYU_UNWIND_SNAPSHOT_H

#include "base/interner.h"

struct pyu_snapshot {
    pyu_interner interner;
    pyu_catalog catalog;
    PYU_ARRAY(pyu_thread) threads;
    pyu_error problem;
    size_t collection_count;
};

#endif
