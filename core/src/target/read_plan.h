/* Copies of the ranges of memory that one read of a running target needs.
 *
 * The ranges that were asked for lately are the plan for the next read, so in a steady state one
 * vectored call fetches them all, close together in time. A zeroed read plan is empty. */
#ifndef PYU_TARGET_READ_PLAN_H
#define PYU_TARGET_READ_PLAN_H

#include "base/array.h"
#include "base/map.h"
#include "target/memory_reader.h"

typedef struct pyu_planned_range {
    uint64_t address;
    size_t size, next_size;
    uint8_t *bytes;
    uint32_t idle_reads;
    bool failed;
} pyu_planned_range;

typedef struct pyu_read_plan {
    PYU_ARRAY(pyu_planned_range) ranges;
    pyu_map index; /* by address, of the first `indexed` ranges */
    size_t indexed, last_hit;
    uint64_t lead; /* the range that starts here, if any, is read before the others */
    bool is_lean; /* the target is held, so a miss costs only time, and little is read on a guess */
    bool missed;  /* since the last refresh, something had to be read on its own */
} pyu_read_plan;

typedef PYU_ARRAY(pyu_range) pyu_ranges;

/* Reads the plans of these read plans again, in order. `scratch` keeps its memory between calls. */
bool pyu_read_plans_refresh(pyu_memory_reader *reader, pyu_read_plan *const *plans, size_t count,
                            pyu_ranges *scratch, pyu_error *error);

/* The copy of `size` bytes at `address`, good until the next refresh; `*available` tells how far
 * that copy goes on. A new range covers `span`, and an old one grows to its end for the next read.
 *
 * A range that failed is not read again before the next refresh: whatever is mapped there now is
 * not what the other copies point at. */
const uint8_t *pyu_read_plan_get(pyu_read_plan *plan, pyu_memory_reader *reader, uint64_t address,
                                 size_t size, pyu_region span, size_t *available, const char *what,
                                 pyu_error *error);
void pyu_read_plan_free(pyu_read_plan *plan);

#endif
