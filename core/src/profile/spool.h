/* A temporary file without a name, which grows at its end. It is made at the first write. */
#ifndef PYU_PROFILE_SPOOL_H
#define PYU_PROFILE_SPOOL_H

#include "pyunwind.h"

typedef struct pyu_spool {
    char *folder;
    int descriptor; /* -1 while there is no file */
    uint64_t size;
} pyu_spool;

/* Reads TMPDIR now, since the writes may come from another thread. */
bool pyu_spool_start(pyu_spool *spool, pyu_error *error);
bool pyu_spool_append(pyu_spool *spool, const void *data, size_t size, pyu_error *error);
bool pyu_spool_read(const pyu_spool *spool, uint64_t offset, void *buffer, size_t size,
                    pyu_error *error);
/* May be called twice. */
void pyu_spool_free(pyu_spool *spool);

#endif
