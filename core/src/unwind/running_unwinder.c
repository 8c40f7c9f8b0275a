/* Joining the live frames of the chunks with the entry and generator frames between them. */
#include "unwind/running_unwinder.h"

#include "base/cycle.h"

enum { MAX_LINKS = 1 << 14, MAX_DIGESTED = 512, MAX_REMEMBERED = 1 << 18 };

typedef struct stack_builder {
    pyu_running_unwinder *unwinder;
    const pyu_layout *layout;
    const pyu_thread_state *thread;
    pyu_stack *stack;
    pyu_doubts *doubts;
    const pyu_chunk_frame *caller; /* the last chunk frame so far */
    uint64_t last_entry;
} stack_builder;

static uint32_t digest(const uint8_t *copy, size_t size) {
    return (uint32_t)pyu_hash_bytes(0, copy, pyu_min(size, MAX_DIGESTED)) | 1;
}

static bool remember(pyu_map *map, uint64_t first, uint64_t second, pyu_error *error) {
    if (map->count >= MAX_REMEMBERED)
        pyu_map_clear(map);
    return pyu_map_put(map, first, second, 0) || PYU_FAIL_MEMORY(error);
}

/* The next frame lies in another copy than the caller. Locals tell one pass of a loop from the
 * next, where the instruction does not. */
static void digest_caller(stack_builder *build, size_t shown_so_far) {
    const pyu_chunk_frame *caller = build->caller;
    if (caller && caller->position.started)
        build->stack->frames.items[shown_so_far - 1].digest =
            digest(caller->copy, pyu_min(caller->position.frame_size, caller->copied));
}

static bool push_generator(stack_builder *build, const pyu_raw_frame *raw, pyu_error *error) {
    pyu_walker *walker = build->unwinder->walker;
    if (raw->owner != PYU_OWNER_GENERATOR)
        return pyu_fail_corrupt(error, "the frame", raw->address, "is not its callee's caller");
    const pyu_code_position *position = pyu_position_of(walker, raw, error);
    if (!position || !pyu_check_generator(walker, raw->address, position->opcode_kind, error))
        return false;

    size_t size = pyu_min(position->frame_size, MAX_DIGESTED);
    const uint8_t *copy = pyu_fetch(walker, raw->address, size, "the frame", error);
    if (!copy)
        return false;
    pyu_frame *frame = pyu_push_frame(build->stack, raw, position);
    if (!frame)
        return PYU_FAIL_MEMORY(error);
    frame->digest = digest(copy, size);
    frame->inlined = !raw->is_entry && !pyu_may_be_at_yield(true, position->opcode_kind);
    return true;
}

/* Follows `link` down to the caller, or to the end of the chain, and pushes the generators on the
 * way. `*inlined` tells of the frame that holds the link, and is cleared if C called that. */
static bool follow_links(stack_builder *build, uint64_t link, bool *inlined, pyu_error *error) {
    pyu_stack *stack = build->stack;
    size_t start = stack->frames.count;
    uint64_t goal = build->caller ? build->caller->raw.address : build->thread->base_frame;
    bool at_entry = !*inlined;
    for (pyu_cycle_finder finder = {0}; link && link != goal;) {
        pyu_raw_frame raw;
        if (pyu_closes_cycle(&finder, link))
            return pyu_fail_corrupt(error, "the frame", link, "is part of a cycle");
        if (finder.steps > MAX_LINKS)
            return PYU_FAIL(error, PYU_LIMIT, link, "too many frames lie outside the chunks");
        if (!pyu_fetch_frame(build->unwinder->walker, link, &raw, error))
            return false;
        bool is_entry_frame = pyu_is_entry_frame(build->layout, &raw);
        if (is_entry_frame && stack->frames.count == start)
            *inlined = false;
        else if (is_entry_frame)
            stack->frames.items[stack->frames.count - 1].inlined = false;
        else if (!push_generator(build, &raw, error))
            return false;
        at_entry = is_entry_frame || raw.is_entry;
        link = raw.previous;
    }
    if (build->caller ? link != goal : !at_entry)
        return pyu_fail_corrupt(error, "the frame", goal, "is not where the chain leads");
    stack->has_own_end |= link != goal;
    if (stack->frames.count == start)
        return true;
    pyu_reverse_frames(stack, start);
    digest_caller(build, start);
    build->doubts->assembled = stack->frames.count;
    return !build->caller ||
           remember(&build->unwinder->generators, build->caller->position.location, 0, error);
}

/* An entry frame is soon overwritten once its callee returns. But the same call at the same
 * distance on the C stack has taken the same way through C, so it needs to be seen only once. */
static bool link_frame(stack_builder *build, const pyu_chunk_frame *frame, bool *inlined,
                       pyu_error *error) {
    const pyu_chunk_frame *caller = build->caller;
    uint64_t link = frame->raw.previous;
    *inlined = !frame->raw.is_entry;
    if (caller && link == caller->raw.address)
        return true;
    pyu_map *entries = &build->unwinder->entries;
    uint64_t call =
        (uint64_t)(caller ? caller->position.location : PYU_NONE) << 32 | frame->position.function;
    uint64_t distance = build->last_entry - link;
    size_t before = build->stack->frames.count;
    if (pyu_map_get(entries, call, distance) == PYU_NONE) {
        if (!follow_links(build, link, inlined, error))
            return false;
        if (build->stack->frames.count > before) {
            build->doubts->assembled++;
            return true;
        }
        if (build->layout->has_entry_frames && !build->stack->has_own_end &&
            !remember(entries, call, distance, error))
            return false;
    }
    *inlined = false;
    build->last_entry = link;
    return true;
}

static bool push_chunk_frames(stack_builder *build, pyu_error *error) {
    const pyu_running_unwinder *unwinder = build->unwinder;
    pyu_stack *stack = build->stack;
    for (size_t i = 0; i < unwinder->frames.count; i++) {
        const pyu_chunk_frame *frame = &unwinder->frames.items[i];
        bool inlined = false;
        if (frame->opens_chunk && i > 0)
            digest_caller(build, stack->frames.count);
        if (!link_frame(build, frame, &inlined, error))
            return false;
        if (frame->opens_chunk && i > 0)
            build->doubts->assembled = stack->frames.count + 1;
        if (i == unwinder->first_unproven)
            build->doubts->unproven = stack->frames.count + 1;
        if (frame->position.started) {
            pyu_frame *shown = pyu_push_frame(stack, &frame->raw, &frame->position);
            if (!shown)
                return PYU_FAIL_MEMORY(error);
            shown->inlined = inlined;
        }
        build->caller = frame;
    }
    return true;
}

/* Only the thread state can tell that a generator runs above the last chunk frame. */
static bool push_running_generators(stack_builder *build, uint64_t current, pyu_error *error) {
    pyu_running_unwinder *unwinder = build->unwinder;
    for (size_t i = 0; i < unwinder->chunks.count; i++) {
        if (current - unwinder->chunks.items[i].address < unwinder->chunks.items[i].size)
            return true;
    }
    pyu_raw_frame raw;
    if (pyu_fetch_frame(unwinder->walker, current, &raw, error)) {
        bool inlined = true;
        if (raw.owner == PYU_OWNER_GENERATOR)
            return follow_links(build, current, &inlined, error);
        if (pyu_may_be_allocated(&raw))
            return pyu_fail_corrupt(error, "the frame", current, "is in no chunk");
    } else if (pyu_error_is_fatal(error)) {
        return false;
    }
    /* It has named a frame on its way in or out. That hides nothing where no generator runs. */
    return (build->caller &&
            pyu_map_get(&unwinder->generators, build->caller->position.location, 0) == PYU_NONE) ||
           pyu_fail_corrupt(error, "the frame", current, "is no longer the current one");
}

static bool unwind_from_chunks(stack_builder *build, pyu_error *error) {
    pyu_running_unwinder *unwinder = build->unwinder;
    uint64_t current = 0;
    if (!pyu_fetch_current_frame(unwinder->walker, build->thread, &current, error) ||
        !pyu_find_live_frames(unwinder, build->thread, current, error))
        return false;
    build->doubts->is_on_edge = unwinder->is_on_edge;
    if (unwinder->frames.count == 0 && current == build->thread->base_frame)
        return true;
    return push_chunk_frames(build, error) && push_running_generators(build, current, error) &&
           /* A chunk that was just released looks like a root chunk without frames. */
           (build->stack->frames.count > 0 ||
            pyu_fail_corrupt(error, "the frame", current, "is in no live chain")) &&
           (build->stack->frames.count <= PYU_MAX_FRAMES ||
            PYU_FAIL(error, PYU_LIMIT, current, "the stack has too many frames"));
}

/* For a stack that the chunks alone cannot explain, and for versions without chunks: any frame may
 * then belong to another moment than its neighbour. */
static bool follow_chain(stack_builder *build, pyu_error *error) {
    pyu_walker *walker = build->unwinder->walker;
    pyu_stack *stack = build->stack;
    if (!pyu_walk_chain(walker, build->thread, stack, error) && !stack->has_own_end)
        return false;
    stack->fault = PYU_FAULT_NONE;
    *build->doubts = (pyu_doubts){.assembled = stack->frames.count};
    for (size_t i = 0; i < stack->frames.count; i++) {
        const pyu_frame *frame = &stack->frames.items[i];
        if (frame->in_generator &&
            !pyu_check_generator(walker, frame->address, frame->opcode_kind, error))
            return false;
    }
    return true;
}

static bool check_callers_are_in_calls(const pyu_stack *stack, pyu_error *error) {
    for (size_t i = 1; i < stack->frames.count; i++) {
        const pyu_frame *callee = &stack->frames.items[i];
        char kind = callee[-1].opcode_kind;
        if (callee->inlined && kind != PYU_OPCODE_CALL && kind != PYU_OPCODE_UNKNOWN &&
            !(kind == PYU_OPCODE_RESUME && callee->in_generator))
            return pyu_fail_corrupt(error, "the frame", callee[-1].address, "is not in a call");
    }
    return true;
}

bool pyu_walk_running(pyu_running_unwinder *unwinder, const pyu_thread_state *thread,
                      pyu_stack *stack, pyu_doubts *doubts, pyu_error *error) {
    stack->frames.count = 0;
    stack->fault = PYU_FAULT_NONE;
    stack->has_own_end = false;
    *doubts = (pyu_doubts){0};
    stack_builder build = {unwinder, unwinder->layout, thread, stack, doubts, NULL, 0};
    bool ok = thread->chunk && unwind_from_chunks(&build, error);
    if (!ok && !(thread->chunk && pyu_error_is_fatal(error)))
        ok = follow_chain(&build, error);
    ok = ok && check_callers_are_in_calls(stack, error);
    if (!ok && stack->fault == PYU_FAULT_NONE)
        stack->fault = pyu_fault_of(error);
    doubts->assembled = pyu_min(doubts->assembled, stack->frames.count);
    doubts->unproven = pyu_min(doubts->unproven, stack->frames.count);
    return ok;
}

size_t pyu_frames_in_common(const pyu_stack *a, const pyu_stack *b) {
    size_t count = pyu_min(a->frames.count, b->frames.count);
    for (size_t i = 0; i < count; i++) {
        const pyu_frame *x = &a->frames.items[i];
        const pyu_frame *y = &b->frames.items[i];
        if (x->address != y->address || x->function != y->function)
            return i;
        if (x->location != y->location || x->digest != y->digest)
            return i + 1;
    }
    return count;
}

void pyu_running_unwinder_free(pyu_running_unwinder *unwinder) {
    free(unwinder->chunks.items);
    free(unwinder->frames.items);
    free(unwinder->seen.items);
    pyu_map_clear(&unwinder->entries);
    pyu_map_clear(&unwinder->generators);
}
