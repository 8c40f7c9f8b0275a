#include "unwind/walker.h"

#include "base/cycle.h"

/* The same in every version that has chunks. */
enum { CHUNK_PREVIOUS = 0, CHUNK_SIZE = 8, CHUNK_TOP = 16, CHUNK_HEADER = 24 };
enum { MIN_CHUNK_SIZE = 1 << 14, MAX_CHUNK_SIZE = 1 << 30 };
/* A read plan takes the neighbours of a small struct too, and the room that a stack may grow into.
 */
enum { NEIGHBOURHOOD = 2048, LEAN_NEIGHBOURHOOD = 256, GROWTH_ROOM = 2048 };

static const char CHUNK[] = "the stack chunk";

const char *pyu_fault_name(pyu_fault fault) {
    static const char *const names[] = {
        [PYU_FAULT_UNREADABLE] = "unreadable",
        [PYU_FAULT_TORN] = "torn",
        [PYU_FAULT_NO_BASE_FRAME] = "no-base-frame",
        [PYU_FAULT_CYCLE] = "cycle",
        [PYU_FAULT_TOO_DEEP] = "limit",
        [PYU_FAULT_UNCONFIRMED] = "unconfirmed",
    };
    return (size_t)fault < PYU_COUNT_OF(names) ? names[fault] : NULL;
}

pyu_fault pyu_fault_of(const pyu_error *error) {
    return error->status == PYU_UNREADABLE ? PYU_FAULT_UNREADABLE
           : error->status == PYU_LIMIT    ? PYU_FAULT_TOO_DEEP
                                           : PYU_FAULT_TORN;
}

const uint8_t *pyu_fetch(pyu_walker *walker, uint64_t address, size_t size, const char *what,
                         pyu_error *error) {
    pyu_memory_reader *reader = &walker->objects->reader;
    if (!walker->plan)
        return pyu_read(reader, address, walker->small_copy, size, what, error) ? walker->small_copy
                                                                                : NULL;
    const uint64_t mask = (walker->plan->is_lean ? LEAN_NEIGHBOURHOOD : NEIGHBOURHOOD) - 1;
    pyu_region span = {.start = address & ~mask, .end = (address + size + mask) & ~mask};
    size_t available = 0;
    return pyu_read_plan_get(walker->plan, reader, address, size, span, &available, what, error);
}

bool pyu_fetch_frame(pyu_walker *walker, uint64_t address, pyu_raw_frame *frame, pyu_error *error) {
    const pyu_layout *layout = walker->layout;
    if (!pyu_is_pointer(address))
        return pyu_fail_corrupt(error, "the frame", address, "is at an impossible address");
    const uint8_t *copy =
        pyu_fetch(walker, address, (size_t)layout->frame_extent, "the frame", error);
    if (copy)
        *frame = pyu_parse_frame(layout, address, copy);
    return copy != NULL;
}

bool pyu_check_generator(pyu_walker *walker, uint64_t frame, char opcode_kind, pyu_error *error) {
    const pyu_layout *layout = walker->layout;
    uint64_t generator = frame - (uint64_t)layout->generator_frame;
    const uint8_t *copy =
        pyu_fetch(walker, generator + (uint64_t)layout->generator_state, 1, "the generator", error);
    if (!copy)
        return false;
    int8_t state = (int8_t)*copy;
    if (state == layout->generator_running_state)
        return true;
    /* To 3.13 a yield marks it as suspended, then calls the hooks, and only then drops its link.
     * The suspended states come before the running one in every version. */
    pyu_raw_frame raw = {0};
    if (state < layout->generator_running_state && pyu_may_be_at_yield(true, opcode_kind) &&
        !pyu_fetch_frame(walker, frame, &raw, error))
        return false;
    return raw.previous || pyu_fail_corrupt(error, "the generator", generator, "is not running");
}

bool pyu_fetch_current_frame(pyu_walker *walker, const pyu_thread_state *thread, uint64_t *frame,
                             pyu_error *error) {
    const pyu_layout *layout = walker->layout;
    *frame = thread->frame;
    if (!pyu_has(layout->cframe_frame))
        return true;
    const uint8_t *copy =
        pyu_fetch(walker, thread->cframe, (size_t)layout->cframe_extent, "the C frame", error);
    if (copy)
        *frame = pyu_load_word(copy, layout->cframe_frame);
    return copy != NULL;
}

/* One attempt. A chunk that fails to read is gone, and one mapped there later is another. */
static bool copy_chunk(pyu_walker *walker, pyu_chunk *chunk, size_t needed, size_t wanted,
                       pyu_error *error) {
    pyu_memory_reader *reader = &walker->objects->reader;
    if (walker->plan) {
        pyu_region span = {.start = chunk->address, .end = chunk->address + wanted};
        chunk->copy = pyu_read_plan_get(walker->plan, reader, chunk->address, needed, span,
                                        &chunk->copied, CHUNK, error);
        return chunk->copy != NULL;
    }
    if (!pyu_probe(reader, chunk->address, needed, CHUNK, error))
        return false;
    if (!PYU_RESERVE(walker->chunk_copy, needed))
        return PYU_FAIL_MEMORY(error);
    chunk->copy = walker->chunk_copy.items;
    chunk->copied = needed;
    return pyu_read_once(reader, chunk->address, walker->chunk_copy.items, needed, CHUNK, error);
}

static bool check_bounds(const pyu_chunk *chunk, pyu_error *error) {
    if (!pyu_is_pointer(chunk->address) || chunk->size < MIN_CHUNK_SIZE ||
        chunk->size > MAX_CHUNK_SIZE)
        return pyu_fail_corrupt(error, CHUNK, chunk->address, "has an impossible size");
    uint64_t used = chunk->top - chunk->address;
    return (used >= CHUNK_HEADER && used <= chunk->size) ||
           pyu_fail_corrupt(error, CHUNK, chunk->address, "does not hold its own top");
}

static bool finish_chunk(pyu_chunk *chunk, pyu_error *error) {
    chunk->previous = pyu_load_word(chunk->copy, CHUNK_PREVIOUS);
    /* The root chunk skips a slot, so that no pop releases it. */
    chunk->first = chunk->address + CHUNK_HEADER + (chunk->previous ? 0 : 8);
    chunk->copied = pyu_min(chunk->copied, chunk->size);
    return pyu_load_word(chunk->copy, CHUNK_SIZE) == chunk->size ||
           pyu_fail_corrupt(error, CHUNK, chunk->address, "disagrees about its size");
}

/* Its own `top` is stale until a newer chunk is pushed. The thread's limit is of no use for its
 * size: that is stale for as long as a newer chunk is being unmapped, which is where stops often
 * land. */
bool pyu_fetch_newest_chunk(pyu_walker *walker, const pyu_thread_state *thread, pyu_chunk *chunk,
                            pyu_error *error) {
    *chunk =
        (pyu_chunk){.address = thread->chunk, .size = MIN_CHUNK_SIZE, .top = thread->chunk_top};
    size_t used = chunk->top - chunk->address;
    /* A thread state that changed as it was read pairs one chunk with another's top, and a read
     * plan that trusted it would copy all between them at every later tick. */
    if (used > MIN_CHUNK_SIZE && pyu_is_pointer(chunk->address) &&
        !pyu_read_once(&walker->objects->reader, chunk->address + CHUNK_SIZE, &chunk->size,
                       sizeof chunk->size, CHUNK, error))
        return false;
    if (!check_bounds(chunk, error) ||
        !copy_chunk(walker, chunk, used, pyu_min(used + GROWTH_ROOM, chunk->size), error))
        return false;
    chunk->size = pyu_load_word(chunk->copy, CHUNK_SIZE);
    return check_bounds(chunk, error) && finish_chunk(chunk, error);
}

bool pyu_fetch_older_chunk(pyu_walker *walker, pyu_chunk *chunk, pyu_error *error) {
    *chunk = (pyu_chunk){.address = chunk->previous};
    if (!copy_chunk(walker, chunk, MIN_CHUNK_SIZE, MIN_CHUNK_SIZE, error))
        return false;
    uint64_t slots = pyu_min(pyu_load_word(chunk->copy, CHUNK_TOP), MAX_CHUNK_SIZE);
    size_t used = CHUNK_HEADER + 8 * slots;
    chunk->size = pyu_load_word(chunk->copy, CHUNK_SIZE);
    chunk->top = chunk->address + used;
    if (!check_bounds(chunk, error) ||
        (used > chunk->copied && !copy_chunk(walker, chunk, used, used, error)))
        return false;
    /* An oversized chunk takes two copies, and another may have taken its place in between. */
    if (pyu_load_word(chunk->copy, CHUNK_TOP) != slots)
        return pyu_fail_corrupt(error, CHUNK, chunk->address, "changed while it was read");
    return finish_chunk(chunk, error);
}

bool pyu_search_older_chunks(pyu_walker *walker, const pyu_chunk *chunk, uint64_t address,
                             bool *found, pyu_error *error) {
    *found = false;
    uint64_t older = chunk->previous;
    for (pyu_cycle_finder finder = {0}; older && !*found;) {
        if (pyu_closes_cycle(&finder, older))
            return pyu_fail_corrupt(error, CHUNK, older, "is part of a cycle");
        if (finder.steps > PYU_MAX_CHUNKS)
            return PYU_FAIL(error, PYU_LIMIT, older, "the stack has too many chunks");
        const uint8_t *header = pyu_fetch(walker, older, CHUNK_HEADER, CHUNK, error);
        if (!header || !pyu_memory_reader_step(&walker->objects->reader, error))
            return false;
        *found = address - older < pyu_load_word(header, CHUNK_SIZE);
        older = pyu_load_word(header, CHUNK_PREVIOUS);
    }
    return true;
}

void pyu_reverse_frames(pyu_stack *stack, size_t from) {
    pyu_frame *frames = stack->frames.items;
    for (size_t low = from, high = stack->frames.count; low + 1 < high; low++) {
        pyu_frame swapped = frames[low];
        frames[low] = frames[--high];
        frames[high] = swapped;
    }
}

void pyu_walker_free(pyu_walker *walker) {
    free(walker->chunk_copy.items);
    pyu_map_clear(&walker->visited);
}
