/* A core that is cut short loses the C stacks first, and with them the links between runs of
 * frames. The frames themselves lie end to end in their chunks, and can be read without links. */
#include "unwind/salvage.h"

#include <stdio.h>

enum { MAX_CHUNKS = 1 << 16 };

/* Appends the chunk's frames below `ceiling`, innermost first, or none if they do not fill it
 * exactly. */
static bool take_chunk(pyu_walker *walker, const pyu_chunk *chunk, uint64_t ceiling,
                       pyu_stack *stack, pyu_error *error) {
    const pyu_layout *layout = walker->layout;
    size_t before = stack->frames.count;
    uint64_t address = chunk->first;
    while (address + (uint64_t)layout->frame_extent <= ceiling &&
           stack->frames.count < PYU_MAX_FRAMES) {
        pyu_raw_frame frame =
            pyu_parse_frame(layout, address, chunk->copy + (address - chunk->address));
        const pyu_code_position *position =
            frame.owner == PYU_OWNER_THREAD ? pyu_position_of(walker, &frame, error) : NULL;
        if (!position || !position->frame_size)
            break;
        if (position->started && !pyu_push_frame(stack, &frame, position))
            return PYU_FAIL_MEMORY(error);
        address += position->frame_size;
    }
    if (address != ceiling)
        stack->frames.count = before;
    pyu_reverse_frames(stack, before);
    return address == ceiling;
}

/* `reached` is the oldest chunk frame that the chain led to, or 0. */
static void take_chunks(pyu_walker *walker, const pyu_thread_state *thread, uint64_t reached,
                        pyu_stack *stack, pyu_error *error) {
    pyu_chunk chunk;
    bool ok = pyu_fetch_newest_chunk(walker, thread, &chunk, error);
    pyu_map_clear(&walker->visited);
    for (size_t count = 0; ok && count < MAX_CHUNKS; count++) {
        if (!pyu_map_put(&walker->visited, chunk.address, 0, 0)) {
            (void)PYU_FAIL_MEMORY(error);
            return;
        }
        if (!reached || (reached >= chunk.first && reached < chunk.top)) {
            ok = take_chunk(walker, &chunk, reached ? reached : chunk.top, stack, error);
            reached = 0;
        }
        ok = ok && chunk.previous && pyu_map_get(&walker->visited, chunk.previous, 0) == PYU_NONE &&
             pyu_fetch_older_chunk(walker, &chunk, error);
    }
}

bool pyu_salvage_frames(pyu_walker *walker, const pyu_thread_state *thread, pyu_stack *stack,
                        pyu_error *problem, pyu_error *error) {
    if (problem->status != PYU_UNREADABLE || !thread->chunk)
        return true;
    size_t linked = stack->frames.count;
    uint64_t reached = 0;
    for (size_t i = 0; i < linked && !reached; i++)
        reached = stack->frames.items[i].in_generator ? 0 : stack->frames.items[i].address;

    pyu_error failure = {0};
    pyu_reverse_frames(stack, 0);
    take_chunks(walker, thread, reached, stack, &failure);
    pyu_reverse_frames(stack, 0);
    if (pyu_error_is_fatal(&failure)) {
        *error = failure;
        return false;
    }
    size_t used = strlen(problem->message);
    if (stack->frames.count > linked)
        (void)snprintf(problem->message + used, sizeof problem->message - used,
                       "; frames from #%zu on were found without links, so generators and "
                       "coroutines among them are missing",
                       linked);
    return true;
}
