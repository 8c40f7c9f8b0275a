/* The `with` and `async with` statements that a frame is inside. */
#ifndef PYU_ANALYSIS_WITH_BLOCKS_H
#define PYU_ANALYSIS_WITH_BLOCKS_H

#include "unwind/code_cache.h"

/* The compiler allows no more blocks of any kind in one function. */
enum { PYU_MAX_WITH_BLOCKS = 40 };

typedef struct pyu_with_block {
    uint64_t object; /* the context manager */
    int32_t line;    /* of the statement, or PYU_NO_LINE */
} pyu_with_block;

typedef struct pyu_with_blocks {
    pyu_with_block items[PYU_MAX_WITH_BLOCKS]; /* innermost first */
    size_t count;
    size_t depth; /* it also counts those that are left out */
} pyu_with_blocks;

/* For a running or a suspended frame of a stopped target. A statement counts from the end of its
 * __enter__ to the start of its __exit__, which does not prove that a lock is held: the body may
 * have released it. One whose __exit__ is no method, and so names no object, is left out.
 *
 * A failure keeps the blocks that were found before it. */
bool pyu_find_with_blocks(pyu_code_cache *codes, uint64_t frame, pyu_with_blocks *blocks,
                          pyu_error *error);

/* The `self` of a bound method, in Python or in C; 0 for any other object. */
bool pyu_read_bound_self(pyu_object_reader *objects, uint64_t method, uint64_t *self,
                         pyu_error *error);

#endif
