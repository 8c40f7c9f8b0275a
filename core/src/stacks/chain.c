/* The walk along a thread's frame links, and the checks that call it complete. */
#include "stacks/anchors.h"
#include "stacks/heap_frames.h"
#include "stacks/walker.h"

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
    int64_t depth;      /* Python frames so far, hidden ones too */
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
        if (!pyu_has(walk->layout->thread_chunk) || frame->owner != PYU_OWNER_THREAD)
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
static bool check_place(chain *walk, const pyu_raw_frame *frame, const pyu_site *site,
                        pyu_error *error) {
    uint64_t end = frame->address + site->frame_size;
    if (end > walk->ceiling)
        return pyu_fail_corrupt(error, FRAME, frame->address, "is cut off by the end of its chunk");
    if (walk->adjacent && end != walk->ceiling)
        return pyu_fail_corrupt(error, FRAME, frame->address, "does not adjoin its callee");
    walk->ceiling = frame->address;
    return true;
}

static bool check_frame(chain *walk, const pyu_raw_frame *frame, const pyu_site *site,
                        pyu_error *error) {
    if (!pyu_has(walk->layout->thread_chunk))
        return true;
    if (frame->owner == PYU_OWNER_THREAD)
        return check_place(walk, frame, site, error);
    if (frame->owner != PYU_OWNER_GENERATOR)
        return pyu_fail_corrupt(error, FRAME, frame->address, "has the wrong owner");
    return true;
}

static bool take_frame(chain *walk, const pyu_raw_frame *frame, pyu_error *error) {
    pyu_stack *stack = walk->stack;
    if (pyu_is_entry_frame(walk->layout, frame)) {
        walk->at_entry = true;
        walk->adjacent = walk->linked_inline = false;
        return true;
    }
    const pyu_site *site = pyu_site_of(walk->walker, frame, error);
    if (!site || !check_frame(walk, frame, site, error))
        return false;
    bool shown = site->started || frame->owner == PYU_OWNER_GENERATOR;
    if (shown) {
        if (stack->frames.count >= PYU_MAX_FRAMES)
            return PYU_FAIL(error, PYU_LIMIT, frame->address,
                            "the stack is deeper than the limit of %d frames", PYU_MAX_FRAMES);
        if (walk->linked_inline)
            stack->frames.items[stack->frames.count - 1].inlined = true;
        if (!pyu_push_frame(stack, frame, site))
            return PYU_FAIL_MEMORY(error);
    }
    bool inlined = pyu_has(walk->layout->thread_chunk) && !frame->is_entry;
    walk->depth++;
    walk->at_entry = frame->is_entry;
    walk->adjacent = inlined && frame->owner == PYU_OWNER_THREAD;
    walk->linked_inline = inlined && shown;
    return pyu_has(walk->layout->thread_chunk) ||
           pyu_check_heap_frame(walk->thread, frame, walk->depth > 1, stack, error);
}

/* Frames that the chain did not reach would lie below the last one that it did. */
static bool has_reached_root(const chain *walk) {
    return !walk->chunk.address || (!walk->chunk.previous && walk->ceiling <= walk->chunk.first);
}

/* The chain has ended in NULL after the frame at `last`. */
static bool check_end(chain *walk, uint64_t last, pyu_error *error) {
    const pyu_layout *layout = walk->layout;
    const pyu_fault fault = PYU_FAULT_NO_BASE_FRAME;
    if (!pyu_has(layout->thread_chunk))
        return pyu_check_evaluations(walk->walker, walk->thread, walk->depth, walk->stack, error);
    if (last && !walk->at_entry)
        return fail(walk, fault, FRAME, last, "has no caller, and C did not call it", error);
    if (!has_reached_root(walk))
        return fail(walk, fault, "the stack chunk", walk->chunk.address,
                    "holds frames that the chain does not reach", error);
    if (pyu_has(layout->thread_base_frame)) {
        walk->stack->has_own_end = last != 0;
        return fail(walk, fault, "the base frame", walk->thread->base_frame,
                    "is not where the chain ends", error);
    }
    /* The counter lags by one in the middle of a call or a return. */
    int64_t surplus = walk->thread->depth - walk->depth;
    if (!pyu_has(layout->thread_calls_left) || !last || surplus == 0 || surplus == -1)
        return true;
    walk->stack->has_own_end = surplus > 0;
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
    /* An entry frame always stands between the base frame and the first call. */
    if (address && walk->adjacent)
        return fail(walk, PYU_FAULT_TORN, FRAME, last, "does not adjoin its caller", error);
    return address || check_end(walk, last, error);
}

bool pyu_walk_chain(pyu_walker *walker, const pyu_thread_state *thread, pyu_stack *stack,
                    pyu_error *error) {
    stack->frames.count = 0;
    stack->fault = PYU_FAULT_NONE;
    stack->has_own_end = false;
    chain walk = {walker, walker->sites->heap->layout, thread, stack,
                  .anchoring.older = thread->cframe};
    bool complete = follow(&walk, error);
    if (!complete && stack->fault == PYU_FAULT_NONE)
        stack->fault = pyu_fault_of(error);
    if (walker->with_anchors && complete)
        pyu_anchor_end(&walk.anchoring, walk.layout, thread, stack);
    pyu_reverse_frames(stack, 0);
    pyu_map_clear(&walker->visited);
    return complete;
}
