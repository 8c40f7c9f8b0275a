/* Reading the stack of a thread that runs on meanwhile.
 *
 * The thread state and the chunk are copied hundreds of nanoseconds apart, and the thread can make
 * several calls in that time. So the innermost frame is found by scanning the chunk's copy alone,
 * from its first frame upward. Frames in other copies may be from another moment: pyu_doubts tells
 * the sampler which ones to validate by reading them again. */
#ifndef PYU_UNWIND_RUNNING_UNWINDER_H
#define PYU_UNWIND_RUNNING_UNWINDER_H

#include "unwind/walker.h"

/* How many of a stack's outermost frames later reads must show again. */
typedef struct pyu_doubts {
    size_t assembled; /* up to the last frame whose caller lies in another copy */
    size_t unproven;  /* up to the last frame that looks alive, and may be dead */
    bool is_on_edge;  /* the copy shows a call that is just starting or ending */
} pyu_doubts;

typedef struct pyu_chunk_frame {
    pyu_raw_frame raw;
    pyu_code_position position;
    uint64_t position_code,
        position_instruction; /* what `position` was looked up by, perhaps in an earlier read */
    const uint8_t *copy;      /* of the frame, up to the end of the chunk's copy */
    size_t copied;
    bool opens_chunk;
} pyu_chunk_frame;

typedef struct pyu_running_unwinder {
    const pyu_layout *layout;
    pyu_code_cache *codes;
    pyu_walker *walker;
    PYU_ARRAY(pyu_chunk) chunks;
    PYU_ARRAY(pyu_chunk_frame) frames; /* the live ones, outermost first */
    size_t first_unproven;
    bool is_on_edge;
    size_t scanned;        /* this many items were decoded from `seen` */
    pyu_bytes seen;        /* the chunks of the last scan, end to end */
    size_t with_positions; /* this many items, live or not, hold a position */
    pyu_map entries;       /* calls through C whose entry frame was seen to lead straight back */
    pyu_map generators;    /* locations that were seen with a generator running above them */
} pyu_running_unwinder;

/* The walker needs a read plan, and a cache for sampling. */
static inline pyu_running_unwinder pyu_running_unwinder_open(pyu_walker *walker) {
    return (pyu_running_unwinder){
        .layout = walker->layout, .codes = walker->codes, .walker = walker};
}

/* Fills `unwinder->frames`. `current` is what the thread state said, a moment later. */
bool pyu_find_live_frames(pyu_running_unwinder *unwinder, const pyu_thread_state *thread,
                          uint64_t current, pyu_error *error);

/* Like pyu_walk_chain. */
bool pyu_walk_running(pyu_running_unwinder *unwinder, const pyu_thread_state *thread,
                      pyu_stack *stack, pyu_doubts *doubts, pyu_error *error);
/* How many of the outermost frames are the same. The last of them may have moved on. */
size_t pyu_frames_in_common(const pyu_stack *a, const pyu_stack *b);
void pyu_running_unwinder_free(pyu_running_unwinder *unwinder);

#endif
