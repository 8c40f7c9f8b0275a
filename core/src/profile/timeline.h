/* The order of each thread's samples, in memory that does not grow with their number.
 *
 * Runs wait in memory until there are enough of them. Then each thread's go to the spool as one
 * chunk, which names that thread's chunk before it. So a thread is read without reading the others.
 */
#ifndef PYU_PROFILE_TIMELINE_H
#define PYU_PROFILE_TIMELINE_H

#include "base/array.h"
#include "profile/spool.h"

typedef struct pyu_extent {
    uint64_t offset, size; /* in the spool; a size of 0 stands for none */
} pyu_extent;

typedef struct pyu_lane {
    pyu_bytes waiting;
    pyu_extent newest; /* its last chunk */
    uint64_t time;     /* of its last sample */
} pyu_lane;

typedef struct pyu_timeline {
    PYU_ARRAY(pyu_lane) lanes; /* by thread */
    PYU_ARRAY(uint32_t) busy;  /* the lanes that have runs waiting */
    size_t waiting_bytes;
    pyu_bytes chunks;
    pyu_spool spool;
    pyu_error loss; /* why the order was given up; PYU_OK while it is kept */
} pyu_timeline;

bool pyu_timeline_start(pyu_timeline *timeline, pyu_error *error);
/* On any failure it gives up the order, frees what it holds, and sets `loss`. */
void pyu_timeline_add(pyu_timeline *timeline, const pyu_run *run);
void pyu_timeline_free(pyu_timeline *timeline);

bool pyu_timeline_open(const pyu_timeline *timeline, uint32_t thread, pyu_runs **runs,
                       pyu_error *error);

#endif
