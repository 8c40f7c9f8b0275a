/* Reads all of a target's heap, for objects that nothing lists. */
#ifndef PYU_TARGET_HEAP_SCAN_H
#define PYU_TARGET_HEAP_SCAN_H

#include "base/array.h"
#include "target/memory_reader.h"

typedef PYU_ARRAY(pyu_region) pyu_regions;

/* Fails with PYU_UNSUPPORTED if the target lists none. The caller frees the items either way. */
bool pyu_list_regions(const pyu_target *target, pyu_regions *regions, pyu_error *error);

typedef struct pyu_heap_scan {
    /* False ends the scan, and must fill the error. */
    bool (*visit)(void *context, uint64_t address, const uint64_t *words, size_t count,
                  pyu_error *error);
    void *context;
    /* To read a mapped data file would fetch it all from the disk. So the only region of a file
     * that is read is the one with this address, if any. */
    uint64_t file_address;
    const pyu_process *process; /* optional: its pages that were never used are passed over */
    uint64_t budget; /* in bytes; a region that does not fit in the rest of it is left out */
    bool is_running; /* a region may have got holes since it was listed */
    bool is_over_budget;
} pyu_heap_scan;

/* Memory that cannot be read is passed over. */
bool pyu_scan_heap(pyu_memory_reader *reader, pyu_heap_scan *scan, pyu_error *error);

#endif
