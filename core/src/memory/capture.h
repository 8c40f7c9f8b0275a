/* Copies of the pieces of memory that one read of a running target needs.
 *
 * The pieces that were asked for lately are the plan for the next read, so in a steady state one
 * vectored call fetches them all, close together in time. A zeroed capture is empty. */
#ifndef PYU_MEMORY_CAPTURE_H
#define PYU_MEMORY_CAPTURE_H

#include "base/array.h"
#include "base/map.h"
#include "memory/reader.h"

typedef struct pyu_piece {
    uint64_t address;
    size_t size, next_size;
    uint8_t *bytes;
    uint32_t idle_reads;
    bool failed;
} pyu_piece;

typedef struct pyu_capture {
    PYU_ARRAY(pyu_piece) pieces;
    pyu_map index; /* by address, of the first `indexed` pieces */
    size_t indexed, last_hit;
    uint64_t lead; /* the piece that starts here, if any, is read before the others */
    bool missed;   /* since the last refresh, something had to be read on its own */
} pyu_capture;

typedef PYU_ARRAY(pyu_range) pyu_ranges;

/* Reads the plans of these captures again, in order. `scratch` keeps its memory between calls. */
bool pyu_captures_refresh(pyu_reader *reader, pyu_capture *const *captures, size_t count,
                          pyu_ranges *scratch, pyu_error *error);

/* The copy of `size` bytes at `address`, good until the next refresh; `*available` tells how far
 * that copy goes on. A new piece covers `span`, and an old one grows to its end for the next read.
 *
 * A piece that failed is not read again before the next refresh: whatever is mapped there now is
 * not what the other copies point at. */
const uint8_t *pyu_capture_get(pyu_capture *capture, pyu_reader *reader, uint64_t address,
                               size_t size, pyu_region span, size_t *available, const char *what,
                               pyu_error *error);
void pyu_capture_free(pyu_capture *capture);

#endif
