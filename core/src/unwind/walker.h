/* What the walks of stopped and running threads share: frames, chunks, and the memory that they are
 * read from. */
#ifndef PYU_UNWIND_WALKER_H
#define PYU_UNWIND_WALKER_H

#include "unwind/code_cache.h"
#include "unwind/thread_list.h"

enum { PYU_MAX_FRAMES = 1000000, PYU_MAX_CHUNKS = 1 << 13 };

/* A frame that Python shows. */
typedef struct pyu_frame {
    uint64_t address;
    uint64_t anchor; /* as pyunwind.h describes; 0 unless the walker is `with_anchors` */
    uint32_t location, function; /* as in pyu_code_position */
    uint32_t digest;             /* of its bytes, where its callee lies in another copy; else 0 */
    char opcode_kind;
    bool in_generator;
    bool inlined; /* its caller called it without going through C */
} pyu_frame;

/* A zeroed one is empty and complete. */
typedef struct pyu_stack {
    PYU_ARRAY(pyu_frame) frames; /* outermost first */
    pyu_fault fault;
    bool has_own_end;     /* sound, but it ends short of the thread's start, as a greenlet's does */
    bool may_be_mid_call; /* whole after all, if its thread is running Python */
} pyu_stack;

typedef struct pyu_walker {
    const pyu_layout *layout;
    pyu_object_reader *objects;
    pyu_interner *interner;
    pyu_code_cache *codes;
    pyu_read_plan *plan; /* NULL to read the target as the walk goes */
    bool with_anchors;
    pyu_bytes chunk_copy;
    uint8_t small_copy[3 * PYU_MAX_EXTENT];
    pyu_map visited;
} pyu_walker;

/* `codes` must have been opened with the same reader and interner. */
static inline pyu_walker pyu_walker_open(pyu_object_reader *objects, pyu_interner *interner,
                                         pyu_code_cache *codes, bool with_anchors) {
    return (pyu_walker){.layout = objects->layout,
                        .objects = objects,
                        .interner = interner,
                        .codes = codes,
                        .with_anchors = with_anchors};
}

typedef enum pyu_owner {
    PYU_OWNER_THREAD = 0,
    PYU_OWNER_GENERATOR = 1,
    PYU_OWNER_FRAME_OBJECT = 2,
    PYU_OWNER_C = 3, /* and 4: an entry frame */
} pyu_owner;

typedef struct pyu_raw_frame {
    uint64_t address, previous, code, instruction;
    int32_t tlbc_index;
    uint8_t owner;
    bool is_entry;      /* 3.11: C called it */
    bool executing;     /* to 3.13, as far as the frame tells; not while its inlined callee runs */
    bool has_generator; /* to 3.10, where frames have no owner */
} pyu_raw_frame;

static inline pyu_raw_frame pyu_parse_frame(const pyu_layout *layout, uint64_t address,
                                            const uint8_t *copy) {
    pyu_raw_frame frame = {
        .address = address,
        .previous = pyu_load_word(copy, layout->frame_previous),
        .code = pyu_load_word(copy, layout->frame_code) & ~(uint64_t)layout->ref_tag_mask,
        .instruction = pyu_load_word(copy, layout->frame_instruction),
        .tlbc_index = pyu_load_int(copy, layout->frame_tlbc_index),
        .owner = pyu_load_byte(copy, layout->frame_owner),
        .is_entry = pyu_load_byte(copy, layout->frame_is_entry) != 0,
        .executing = pyu_load_int(copy, layout->frame_stack_depth) == -1,
    };
    if (pyu_has(layout->frame_lasti)) {
        frame.instruction = (uint32_t)pyu_load_int(copy, layout->frame_lasti);
        int32_t state = pyu_load_byte(copy, layout->frame_state);
        frame.executing =
            state == layout->frame_running_state || state == layout->frame_unwinding_state;
        frame.has_generator = pyu_load_word(copy, layout->frame_generator) != 0;
    }
    return frame;
}

static inline bool pyu_is_entry_frame(const pyu_layout *layout, const pyu_raw_frame *frame) {
    return layout->has_entry_frames &&
           (frame->owner == PYU_OWNER_C || frame->owner == PYU_OWNER_C + 1);
}

/* Whether a frame can be a generator's that is paused at a yield. Such a frame is in the chain
 * while a hook is told of the yield, and while throw() passes through it to what it awaits. throw()
 * links it to its caller with no entry frame, and without counting it as a call. */
static inline bool pyu_may_be_at_yield(bool in_generator, char opcode_kind) {
    return in_generator && (opcode_kind == PYU_OPCODE_YIELD || opcode_kind == PYU_OPCODE_UNKNOWN);
}

/* Whether a frame that was found in no chunk can be one that an extension has allocated and run:
 * with PyFrame_New, or with malloc. From 3.12 a return from the second kind would pop a chunk. */
static inline bool pyu_may_be_allocated(const pyu_raw_frame *frame) {
    return frame->owner == PYU_OWNER_FRAME_OBJECT ||
           (frame->owner == PYU_OWNER_THREAD && frame->is_entry);
}

static inline const pyu_code_position *
pyu_position_of(pyu_walker *walker, const pyu_raw_frame *frame, pyu_error *error) {
    return pyu_code_cache_lookup(walker->codes, frame->code, frame->instruction, frame->tlbc_index,
                                 error);
}

/* NULL when memory runs out. It fills the frame in place: building one apart and copying it stalls
 * the processor, for a third of a deep walk's time. */
static inline pyu_frame *pyu_push_frame(pyu_stack *stack, const pyu_raw_frame *raw,
                                        const pyu_code_position *position) {
    if (!PYU_RESERVE(stack->frames, stack->frames.count + 1))
        return NULL;
    pyu_frame *frame = &stack->frames.items[stack->frames.count++];
    memset(frame, 0, sizeof *frame);
    frame->address = raw->address;
    frame->location = position->location;
    frame->function = position->function;
    frame->opcode_kind = position->opcode_kind;
    frame->in_generator = raw->owner == PYU_OWNER_GENERATOR;
    return frame;
}

/* A small struct. The copy is good until the next fetch. */
const uint8_t *pyu_fetch(pyu_walker *walker, uint64_t address, size_t size, const char *what,
                         pyu_error *error);
bool pyu_fetch_frame(pyu_walker *walker, uint64_t address, pyu_raw_frame *frame, pyu_error *error);
/* Fails unless the generator that owns this frame is running, or has not finished yielding. */
bool pyu_check_generator(pyu_walker *walker, uint64_t frame, char opcode_kind, pyu_error *error);
bool pyu_fetch_current_frame(pyu_walker *walker, const pyu_thread_state *thread, uint64_t *frame,
                             pyu_error *error);

typedef struct pyu_chunk {
    uint64_t address, size, previous;
    uint64_t first, top; /* the addresses of its first frame, and of the end of its last */
    const uint8_t *copy; /* from `address` on; without a read plan, good until the next chunk */
    size_t copied;
} pyu_chunk;

bool pyu_fetch_newest_chunk(pyu_walker *walker, const pyu_thread_state *thread, pyu_chunk *chunk,
                            pyu_error *error);
/* Replaces a chunk by the one before it. */
bool pyu_fetch_older_chunk(pyu_walker *walker, pyu_chunk *chunk, pyu_error *error);
/* Tells whether any chunk before this one holds the address. Their frames are not copied. */
bool pyu_search_older_chunks(pyu_walker *walker, const pyu_chunk *chunk, uint64_t address,
                             bool *found, pyu_error *error);

/* Follows the links from the thread's current frame, and checks what a stopped thread must satisfy.
 * False for an incomplete stack, with its fault set and the frames that were read kept. */
bool pyu_walk_chain(pyu_walker *walker, const pyu_thread_state *thread, pyu_stack *stack,
                    pyu_error *error);

pyu_fault pyu_fault_of(const pyu_error *error);
void pyu_reverse_frames(pyu_stack *stack, size_t from);
void pyu_walker_free(pyu_walker *walker);

#endif
