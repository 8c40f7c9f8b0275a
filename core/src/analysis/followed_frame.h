/* One frame as it runs: which of the stores to its position start a line. */
#ifndef PYU_ANALYSIS_FOLLOWED_FRAME_H
#define PYU_ANALYSIS_FOLLOWED_FRAME_H

#include "analysis/bytecode.h"
#include "unwind/walker.h"

/* A frame, and the instruction that it was last seen to run. */
typedef struct pyu_followed_frame {
    pyu_bytecode *bytecode; /* NULL if no frame is followed */
    pyu_position stored;    /* as last read */
    int32_t unit;           /* the last that ran: not every store is the start of an instruction */
    int32_t fused_unit;     /* runs after it, with no store of its own; or -1 */
    bool is_behind;         /* the stored position has yet to be looked at */
    bool was_restored;      /* by RERAISE */
    bool is_generator, is_entry;
} pyu_followed_frame;

typedef enum pyu_move { PYU_MOVE_NONE, PYU_MOVE_WITHIN_LINE, PYU_MOVE_TO_LINE } pyu_move;

/* Replaces the frame that is followed. On failure none is. */
bool pyu_follow_frame(pyu_followed_frame *self, pyu_walker *walker, const pyu_runtime *runtime,
                      uint64_t frame, pyu_error *error);
/* Reads its position again. After a move to a line that was fused, `is_behind` is set. */
bool pyu_followed_frame_update(pyu_followed_frame *self, pyu_walker *walker,
                               const pyu_runtime *runtime, pyu_move *move, pyu_error *error);
/* The instruction that it runs, if that returns or raises; else NULL. */
const pyu_instruction *pyu_followed_frame_end(const pyu_followed_frame *self);
/* What that instruction returns, or 0 if it raises. */
bool pyu_followed_frame_result(const pyu_followed_frame *self, pyu_object_reader *objects,
                               uint64_t *value, pyu_error *error);

#endif
