/* The walk along a thread's frame links, and the checks that call it complete. */
#include "unwind/anchors.h"
#include "unwind/heap_frames.h"
#include "unwind/walker.h"

#include <inttypes.h>

typedef struct chain {
    pyu_walker *walker;
    const pyu_layout *layout;
    const pyu_thread_state *thread;
    pyu_stack *stack;
    pyu_chunk chunk;    /* the one that the walk has reached; its address is 0 if there is none */
    uint64_t ceiling;   /* the next frame of that chunk ends at or below this */
    bool adjacent;      /* and exactly there, because it made an inlined call */
    bool linked_inline; /* the last frame was shown, and links to its caller without C between */
    bool at_entry;      /* the last frame marks an entry from C */
    bool may_delegate;  /* throw() may be passing through the last frame */
    bool needs_entry;   /* the last frame was allocated by an extension, so C must have called it */
    int64_t depth;      /* Python frames so far, hidden ones too */
    int64_t delegating; /* those of them that throw() may be passing through */
    size_t steps;
    pyu_anchoring anchoring;
} chain;

static const char FRAME[] = "the frame";

static bool fail(chain *walk, pyu_fault fault, const char *what, uint64_t address,
                 const char *complaint, pyu_error *error) {
    walk->stack->fault = fault;
    return pyu_fail_corrupt(error, what, address, complaint);
}

static bool visit(chain *walk, uint64_t address, const char *what, pyu_error *error) {
    pyu_map *visited = &walk->walker->visited;
    if (pyu_map_get(visited, address, 0) != PYU_NONE)
        return fail(walk, PYU_FAULT_CYCLE, what, address, "is part of a cycle", error);
    return pyu_map_put(visited, address, 0, 0) || PYU_FAIL_MEMORY(error);
}

static bool is_in_chunk(const chain *walk, uint64_t address) {
    return address - walk->chunk.address < walk->chunk.size;
}

static bool descend_to_chunk_of(chain *walk, uint64_t address, pyu_error *error) {
    while (!is_in_chunk(walk, address)) {
        if (!walk->chunk.previous)
            return pyu_fail_corrupt(error, FRAME, address, "is in none of the thread's chunks");
        if (walk->adjacent && walk->ceiling != walk->chunk.first)
            return pyu_fail_corrupt(error, FRAME, address, "does not adjoin its callee");
        if (!visit(walk, walk->chunk.address, "the stack chunk", error) ||
            !pyu_fetch_older_chunk(walk->walker, &walk->chunk, error))
            return false;
        walk->ceiling = walk->chunk.top;
    }
    return true;
}

static bool read_frame(chain *walk, uint64_t address, pyu_raw_frame *frame, pyu_error *error) {
    if (!is_in_chunk(walk, address)) {
        if (!pyu_fetch_frame(walk->walker, address, frame, error))
            return false;
        bool in_chunk = pyu_has(walk->layout->thread_chunk) && frame->owner == PYU_OWNER_THREAD;
        if (in_chunk && pyu_may_be_allocated(frame) &&
            !pyu_search_older_chunks(walk->walker, &walk->chunk, address, &in_chunk, error))
            return false;
        if (!in_chunk)
            return visit(walk, address, FRAME, error);
        if (!descend_to_chunk_of(walk, address, error))
            return false;
    }
    if (address >= walk->ceiling && walk->ceiling < walk->chunk.top)
        return fail(walk, PYU_FAULT_CYCLE, FRAME, address, "is part of a cycle", error);
    if (address >= walk->ceiling)
        return pyu_fail_corrupt(error, FRAME, address, "has already returned");
    if (address < walk->chunk.first || address % 8 ||
        address + (uint64_t)walk->layout->frame_extent > walk->ceiling)
        return pyu_fail_corrupt(error, FRAME, address, "is cut off by the end of its chunk");
    *frame =
        pyu_parse_frame(walk->layout, address, walk->chunk.copy + (address - walk->chunk.address));
    return frame->owner == PYU_OWNER_THREAD ||
           pyu_fail_corrupt(error, FRAME, address, "has the wrong owner");
}

/* A gap is legal only under a call from C: a finalizer can run while a frame is being built or
 * torn down, and that frame is in no chain. */
static bool check_place(chain *walk, const pyu_raw_frame *frame, const pyu_code_position *position,
                        pyu_error *error) {
    uint64_t end = frame->address + position->frame_size;
    if (end > walk->ceiling)
        return pyu_fail_corrupt(error, FRAME, frame->address, "is cut off by the end of its chunk");
    if (walk->adjacent && end != walk->ceiling)
        return pyu_fail_corrupt(error, FRAME, frame->address, "does not adjoin its callee");
    walk->ceiling = frame->address;
    return true;
}

static bool check_frame(chain *walk, const pyu_raw_frame *frame, const pyu_code_position *position,
                        pyu_error *error) {
    if (!pyu_has(walk->layout->thread_chunk))
        return true;
    if (walk->needs_entry)
        return pyu_fail_corrupt(error, FRAME, frame->address,
                                "has a callee that is in none of the thread's chunks");
    if (is_in_chunk(walk, frame->address))
        return check_place(walk, frame, position, error);
    if (frame->owner == PYU_OWNER_GENERATOR)
        return true;
    if (!pyu_may_be_allocated(frame))
        return pyu_fail_corrupt(error, FRAME, frame->address, "has the wrong owner");
    walk->needs_entry = !frame->is_entry;
    return true;
}

static bool take_frame(chain *walk, const pyu_raw_frame *frame, pyu_error *error) {
    pyu_stack *stack = walk->stack;
    if (pyu_is_entry_frame(walk->layout, frame)) {
        walk->delegating -= walk->may_delegate; /* it is being evaluated */
        walk->at_entry = true;
        walk->adjacent = walk->linked_inline = walk->may_delegate = walk->needs_entry = false;
        return true;
    }
    const pyu_code_position *position = pyu_position_of(walk->walker, frame, error);
    if (!position || !check_frame(walk, frame, position, error))
        return false;
    bool shown = position->started || frame->owner == PYU_OWNER_GENERATOR;
    if (shown) {
        if (stack->frames.count >= PYU_MAX_FRAMES)
            return PYU_FAIL(error, PYU_LIMIT, frame->address,
                            "the stack is deeper than the limit of %d frames", PYU_MAX_FRAMES);
        if (walk->linked_inline)
            stack->frames.items[stack->frames.count - 1].inlined = true;
        if (!pyu_push_frame(stack, frame, position))
            return PYU_FAIL_MEMORY(error);
    }
    bool inlined = pyu_has(walk->layout->thread_chunk) && !frame->is_entry;
    walk->may_delegate =
        (walk->depth == 0 || walk->at_entry || walk->may_delegate) &&
        pyu_may_be_at_yield(frame->owner == PYU_OWNER_GENERATOR, position->opcode_kind);
    walk->depth++;
    walk->delegating += walk->may_delegate;
    walk->at_entry = frame->is_entry;
    walk->adjacent = inlined && frame->owner == PYU_OWNER_THREAD;
    walk->linked_inline = inlined && shown && !walk->may_delegate;
    return pyu_has(walk->layout->thread_chunk) ||
           pyu_check_heap_frame(walk->thread, frame, walk->depth > 1, stack, error);
}

/* Frames that the chain did not reach would lie below the last one that it did. */
static bool has_reached_root(const chain *walk) {
    return !walk->chunk.address || (!walk->chunk.previous && walk->ceiling <= walk->chunk.first);
}

/* In 3.11 each evaluation has a C frame, which names the innermost frame that it runs. */
static bool has_oldest_evaluation(chain *walk, bool *found, pyu_error *error) {
    const pyu_layout *layout = walk->layout;
    const pyu_stack *stack = walk->stack;
    uint64_t cframe = walk->thread->cframe, frame = 0;
    *found = false;
    for (int64_t passed = 0; pyu_is_on_c_stack(walk->thread, cframe); passed++) {
        if (passed > walk->depth)
            return true;
        const uint8_t *copy =
            pyu_fetch(walk->walker, cframe, (size_t)layout->cframe_extent, "the C frame", error);
        if (!copy)
            return !pyu_error_is_fatal(error);
        frame = pyu_load_word(copy, layout->cframe_frame);
        cframe = pyu_load_word(copy, layout->cframe_previous);
    }
    if (!cframe)
        return true;
    *found = cframe == walk->thread->cframe;
    for (size_t i = 0; i < stack->frames.count; i++)
        *found |= stack->frames.items[i].address == frame;
    return true;
}

/* A frame that is being built or torn down is in its chunk and in no chain, and may be the thread's
 * outermost. The interpreter's own record of what it runs tells that from a chain that was cut. */
static bool check_unreached(chain *walk, pyu_error *error) {
    bool is_whole = walk->thread->depth <= walk->depth - walk->delegating;
    if (!pyu_has(walk->layout->thread_calls_left) && !has_oldest_evaluation(walk, &is_whole, error))
        return false;
    return is_whole || fail(walk, PYU_FAULT_NO_BASE_FRAME, "the stack chunk", walk->chunk.address,
                            "holds frames that the chain does not reach", error);
}

/* C can throw() into a generator on a thread that has no frame. */
static bool check_outermost(chain *walk, uint64_t last, pyu_error *error) {
    if (walk->may_delegate) {
        if (pyu_check_generator(walk->walker, last, PYU_OPCODE_YIELD, error))
            return true;
        if (pyu_error_is_fatal(error))
            return false;
    }
    return fail(walk, PYU_FAULT_NO_BASE_FRAME, FRAME, last, "has no caller, and C did not call it",
                error);
}

/* The chain has ended in NULL after the frame at `last`. */
static bool check_end(chain *walk, uint64_t last, pyu_error *error) {
    const pyu_layout *layout = walk->layout;
    const pyu_fault fault = PYU_FAULT_NO_BASE_FRAME;
    if (!pyu_has(layout->thread_chunk))
        return pyu_check_evaluations(walk->walker, walk->thread, walk->depth, walk->stack, error);
    if ((last && !walk->at_entry && !check_outermost(walk, last, error)) ||
        (!has_reached_root(walk) && !check_unreached(walk, error)))
        return false;
    if (pyu_has(layout->thread_base_frame)) {
        walk->stack->has_own_end = last != 0;
        return fail(walk, fault, "the base frame", walk->thread->base_frame,
                    "is not where the chain ends", error);
    }
    /* In the middle of a call or a return the counter is off by one, either way. One too many
     * is also what a lost generator frame would leave. */
    int64_t surplus = walk->thread->depth - walk->depth;
    if (!pyu_has(layout->thread_calls_left) || !last ||
        (surplus <= 0 && surplus >= -1 - walk->delegating))
        return true;
    walk->stack->has_own_end = surplus > 0;
    walk->stack->may_be_mid_call = surplus == 1;
    walk->stack->fault = fault;
    return PYU_FAIL(error, PYU_CORRUPT, last,
                    "the chain has %" PRId64 " frames, and the interpreter counts %" PRId64,
                    walk->depth, walk->thread->depth);
}

static bool follow(chain *walk, pyu_error *error) {
    const pyu_thread_state *thread = walk->thread;
    uint64_t address = 0;
    if (!pyu_fetch_current_frame(walk->walker, thread, &address, error) ||
        (thread->chunk && !pyu_fetch_newest_chunk(walk->walker, thread, &walk->chunk, error)))
        return false;
    walk->ceiling = walk->chunk.top;
    uint64_t last = 0;
    while (address && address != thread->base_frame) {
        pyu_raw_frame frame;
        if (++walk->steps > 4 * (size_t)PYU_MAX_FRAMES)
            return PYU_FAIL(error, PYU_LIMIT, address, "the chain has too many hidden frames");
        if (!read_frame(walk, address, &frame, error) || !take_frame(walk, &frame, error))
            return false;
        if (walk->walker->with_anchors &&
            !pyu_anchor_frame(&walk->anchoring, walk->walker, thread, &frame, walk->stack, error))
            return false;
        last = address;
        address = frame.previous;
    }
    /* An entry frame always lies between the base frame and the first call. */
    if (address && (walk->adjacent || walk->needs_entry))
        return fail(walk, PYU_FAULT_TORN, FRAME, last, "does not adjoin its caller", error);
    return address || check_end(walk, last, error);
}

bool pyu_walk_chain(pyu_walker *walker, const pyu_thread_state *thread, pyu_stack *stack,
                    pyu_error *error) {
    stack->frames.count = 0;
    stack->fault = PYU_FAULT_NONE;
    stack->has_own_end = stack->may_be_mid_call = false;
    chain walk = {walker, walker->layout, thread, stack, .anchoring = pyu_anchoring_open(thread)};
    bool complete = follow(&walk, error);
    if (!complete && stack->fault == PYU_FAULT_NONE)
        stack->fault = pyu_fault_of(error);
    if (walker->with_anchors && complete)
        pyu_anchor_end(&walk.anchoring, walk.layout, thread, stack);
    pyu_reverse_frames(stack, 0);
    pyu_map_clear(&walker->visited);
    return complete;
}
