/* Which frames in the copies of a running thread's chunks are alive.
 *
 * From 3.14 a dead frame has no code. Before, it keeps everything, but two things still tell: only
 * a live frame is marked as executing, and a live frame that is parked on a call has its callee
 * right above it. */
#include "base/cycle.h"
#include "stacks/running.h"

enum { COMPARED_BLOCK = 1024 };

typedef struct climb {
    pyu_deriver *deriver;
    const pyu_layout *layout;
    bool dead_look_alive;
    size_t certain;             /* this many frames are known to be alive */
    size_t reusable, last_seen; /* the frames and the bytes of the last climb */
} climb;

static bool can_call(const pyu_site *site) {
    return site->is_shim || site->opcode_kind == PYU_OPCODE_CALL ||
           site->opcode_kind == PYU_OPCODE_UNKNOWN;
}

static bool is_inlined(const pyu_raw_frame *frame, const pyu_chunk_frame *caller) {
    return caller && frame->previous == caller->raw.address && !frame->is_entry;
}

/* The tests that need no code object: that of a dead frame may be gone, and is slow to miss. */
static bool could_follow(const pyu_layout *layout, const pyu_raw_frame *frame,
                         const pyu_chunk_frame *caller, const pyu_chunk *chunk) {
    if (frame->owner != PYU_OWNER_THREAD || !pyu_is_pointer(frame->code))
        return false;
    if (caller && !caller->site.started && !caller->site.is_shim)
        return false;
    if (is_inlined(frame, caller))
        return !caller->raw.executing && can_call(&caller->site);
    if (!layout->has_entry_frames && frame->previous == (caller ? caller->raw.address : 0))
        return frame->is_entry;
    return pyu_is_pointer(frame->previous) && frame->previous - chunk->address >= chunk->size;
}

/* A frame whose code cannot be read is either what a dead one left, or a live one whose code has
 * been freed since the copy. Ending the stack below a live one would give its time to its caller.
 */
static bool is_remains(const climb *walk, const pyu_chunk_frame *frame,
                       const pyu_chunk_frame *caller, const pyu_chunk *chunk) {
    if (frame->raw.executing)
        return false;
    /* A frame that is being built has its new code a moment before its new instruction. */
    if (pyu_sites_has_code(walk->deriver->walker->sites, frame->raw.code))
        return true;
    return !is_inlined(&frame->raw, caller) &&
           (walk->dead_look_alive || chunk->top <= frame->raw.address);
}

/* Most frames are where they were a tick ago, and then need no lookup. */
static bool find_site(pyu_deriver *deriver, size_t index, pyu_error *error) {
    pyu_chunk_frame *frame = &deriver->frames.items[index];
    if (index < deriver->with_sites && frame->site_code == frame->raw.code &&
        frame->site_instruction == frame->raw.instruction &&
        pyu_site_is_current(deriver->walker->sites, &frame->site))
        return true;
    const pyu_site *site = pyu_site_of(deriver->walker, &frame->raw, error);
    if (!site)
        return false;
    frame->site = *site;
    frame->site_code = frame->raw.code;
    frame->site_instruction = frame->raw.instruction;
    deriver->with_sites = pyu_max(deriver->with_sites, index + 1);
    return true;
}

/* Keeps the chunk's bytes for the next climb, and tells how many at its start the last one saw. */
static bool note_bytes(climb *walk, const pyu_chunk *chunk, size_t size, size_t *same) {
    pyu_bytes *seen = &walk->deriver->seen;
    size_t start = seen->count;
    if (!PYU_RESERVE(*seen, start + size))
        return false;
    size_t comparable = walk->last_seen > start ? pyu_min(size, walk->last_seen - start) : 0;
    size_t done = 0;
    for (size_t block; done < comparable; done += block) {
        block = pyu_min(COMPARED_BLOCK, comparable - done);
        if (memcmp(seen->items + start + done, chunk->copy + done, block) != 0)
            break;
    }
    memcpy(seen->items + start + done, chunk->copy + done, size - done);
    seen->count = start + size;
    *same = done;
    return true;
}

static inline void accept_frame(climb *walk, const pyu_chunk *chunk, bool newest, size_t index) {
    pyu_chunk_frame *frame = &walk->deriver->frames.items[index];
    size_t offset = frame->raw.address - chunk->address;
    frame->copy = chunk->copy + offset;
    frame->copied = chunk->copied - offset;
    if (!newest || !walk->dead_look_alive || frame->raw.executing ||
        (walk->certain == index &&
         (index ? is_inlined(&frame->raw, frame - 1) : chunk->top > frame->raw.address)))
        walk->certain = index + 1;
}

/* Equal bytes decode to the same frames, while their code objects are the same. Returns the address
 * at which the climb goes on. */
static uint64_t reuse_frames(climb *walk, const pyu_chunk *chunk, bool newest, size_t same) {
    pyu_deriver *deriver = walk->deriver;
    const pyu_sites *sites = deriver->walker->sites;
    uint64_t address = chunk->first, end = chunk->address + same;
    size_t count = deriver->frames.count;
    for (const pyu_site *checked = NULL; count < walk->reusable; count++) {
        const pyu_chunk_frame *frame = &deriver->frames.items[count];
        const pyu_site *site = &frame->site;
        pyu_error ignored; /* the climb meets it again */
        if (frame->raw.address != address ||
            address + pyu_max(site->frame_size, (size_t)walk->layout->frame_extent) > end ||
            site->opcode_kind == PYU_OPCODE_RETURN)
            break;
        bool is_checked = checked && checked->load == site->load &&
                          checked->tlbc_generation == site->tlbc_generation;
        if (!is_checked && !pyu_site_is_current(sites, site) &&
            !(pyu_site_of(deriver->walker, &frame->raw, &ignored) &&
              pyu_site_is_current(sites, site)))
            break;
        checked = site;
        accept_frame(walk, chunk, newest, count);
        address += site->frame_size;
    }
    deriver->frames.count = count;
    if (address != chunk->top)
        walk->reusable = 0; /* the next chunk's first frame may have another caller */
    return address;
}

static bool climb_chunk(climb *walk, const pyu_chunk *chunk, bool newest, pyu_error *error) {
    pyu_deriver *deriver = walk->deriver;
    const pyu_layout *restrict layout = walk->layout;
    uint64_t end = newest ? chunk->address + chunk->size : chunk->top;
    size_t same = 0;
    if (!note_bytes(walk, chunk, pyu_min(end - chunk->address, chunk->copied), &same))
        return PYU_FAIL_MEMORY(error);
    for (uint64_t address = reuse_frames(walk, chunk, newest, same);
         address + (uint64_t)layout->frame_extent <= end;) {
        size_t offset = address - chunk->address;
        size_t count = deriver->frames.count;
        if (offset + (size_t)layout->frame_extent > chunk->copied)
            return pyu_fail_corrupt(error, "the stack chunk", chunk->address, "outgrew its copy");
        if (!PYU_RESERVE(deriver->frames, count + 1))
            return PYU_FAIL_MEMORY(error);
        pyu_chunk_frame *frame = &deriver->frames.items[count];
        const pyu_chunk_frame *caller = count ? frame - 1 : NULL;
        frame->raw = pyu_parse_frame(layout, address, chunk->copy + offset);
        if (!could_follow(layout, &frame->raw, caller, chunk))
            return newest || pyu_fail_corrupt(error, "the frame", address, "has no caller");
        const pyu_site *site = &frame->site;
        if (!find_site(deriver, count, error))
            return newest && !pyu_error_is_fatal(error) && is_remains(walk, frame, caller, chunk);
        if (site->frame_size > end - address)
            return pyu_fail_corrupt(error, "the frame", address,
                                    "is cut off by the end of its chunk");
        frame->opens_chunk = address == chunk->first;
        accept_frame(walk, chunk, newest, deriver->frames.count++);
        if (site->opcode_kind == PYU_OPCODE_RETURN && newest)
            break;
        address += site->frame_size;
    }
    return true;
}

/* Whether the interpreter would already, or still, name the caller as the current frame. */
static bool is_unlinked(const pyu_chunk_frame *frame, uint64_t current) {
    if (!frame->site.started)
        return true;
    return frame->site.opcode_kind == PYU_OPCODE_RETURN && !frame->raw.executing &&
           frame->raw.address != current;
}

/* Tracing hides opcodes, a return's too, and marks no frame as executing while a hook runs. Then
 * only the thread state tells a dead frame from a live one. */
static bool has_hidden_return(const climb *walk, const pyu_chunk_frame *frame,
                              const pyu_chunk *chunk, uint64_t current) {
    return walk->dead_look_alive && frame->site.opcode_kind == PYU_OPCODE_UNKNOWN &&
           !frame->raw.executing && frame->raw.address - chunk->address < chunk->size &&
           current >= chunk->address && current < frame->raw.address;
}

/* The chunk's top cannot tell: it rises over what a dead frame left before a new one is written. */
static bool is_under_current(const pyu_deriver *deriver, size_t index, const pyu_chunk *chunk,
                             uint64_t current) {
    if (current - chunk->address < chunk->size)
        return current >= deriver->frames.items[index].raw.address;
    for (; index < deriver->frames.count; index++) {
        char kind = deriver->frames.items[index].site.opcode_kind;
        if (kind == PYU_OPCODE_RESUME || kind == PYU_OPCODE_UNKNOWN)
            return true; /* it may be running a generator */
    }
    return false;
}

static void settle_top(climb *walk, const pyu_chunk *newest, uint64_t current) {
    pyu_deriver *deriver = walk->deriver;
    deriver->first_unproven = SIZE_MAX;
    if (walk->certain < deriver->frames.count) {
        /* Called from C, and not executing: parked on a call or in a hook, or ended by an
         * exception. */
        const pyu_chunk_frame *frame = &deriver->frames.items[walk->certain];
        bool parked = can_call(&frame->site) || frame->site.opcode_kind == PYU_OPCODE_RESUME ||
                      frame->raw.address == current;
        if (parked && newest->top > frame->raw.address &&
            is_under_current(deriver, walk->certain, newest, current))
            deriver->first_unproven = walk->certain;
        else
            deriver->frames.count = walk->certain;
    }
    const pyu_site *top =
        deriver->frames.count ? &deriver->frames.items[deriver->frames.count - 1].site : NULL;
    deriver->is_on_edge =
        top && (!top->started || top->at_start || top->opcode_kind == PYU_OPCODE_RETURN);
    for (; deriver->frames.count; deriver->frames.count--) {
        const pyu_chunk_frame *frame = &deriver->frames.items[deriver->frames.count - 1];
        if (!is_unlinked(frame, current) && !has_hidden_return(walk, frame, newest, current))
            break;
    }
}

/* A finalizer can run above a frame that is being torn down, where the climb does not reach. */
static bool check_no_gap(const climb *walk, const pyu_chunk *chunk, uint64_t current,
                         pyu_error *error) {
    const pyu_deriver *deriver = walk->deriver;
    const pyu_chunk_frame *top =
        deriver->frames.count ? &deriver->frames.items[deriver->frames.count - 1] : NULL;
    uint64_t next = top && top->raw.address - chunk->address < chunk->size
                        ? top->raw.address + top->site.frame_size
                        : chunk->first;
    if (current <= next ||
        current - chunk->address > chunk->copied - (size_t)walk->layout->frame_extent)
        return true;
    pyu_raw_frame frame =
        pyu_parse_frame(walk->layout, current, chunk->copy + (current - chunk->address));
    if (frame.owner != PYU_OWNER_THREAD || !pyu_is_pointer(frame.code) ||
        (walk->dead_look_alive && !frame.executing))
        return true;
    const pyu_site *site = pyu_site_of(deriver->walker, &frame, error);
    if (!site)
        return !pyu_error_is_fatal(error);
    return !site->started || site->opcode_kind == PYU_OPCODE_RETURN ||
           pyu_fail_corrupt(error, "the frame", current, "does not adjoin its caller");
}

bool pyu_find_live_frames(pyu_deriver *deriver, const pyu_thread_state *thread, uint64_t current,
                          pyu_error *error) {
    const pyu_layout *layout = deriver->walker->sites->heap->layout;
    deriver->chunks.count = deriver->frames.count = 0;
    pyu_chunk chunk;
    if (!pyu_fetch_newest_chunk(deriver->walker, thread, &chunk, error))
        return false;
    for (pyu_cycle_finder finder = {0};;) {
        if (pyu_closes_cycle(&finder, chunk.address))
            return pyu_fail_corrupt(error, "the stack chunk", chunk.address, "is part of a cycle");
        if (!PYU_PUSH(deriver->chunks, chunk))
            return PYU_FAIL_MEMORY(error);
        if (!chunk.previous)
            break;
        if (deriver->chunks.count >= PYU_MAX_CHUNKS)
            return PYU_FAIL(error, PYU_LIMIT, chunk.address, "the stack has too many chunks");
        if (!pyu_fetch_older_chunk(deriver->walker, &chunk, error))
            return false;
    }
    climb walk = {deriver, layout, .dead_look_alive = pyu_has(layout->frame_stack_depth),
                  .reusable = deriver->climbed, .last_seen = deriver->seen.count};
    deriver->climbed = deriver->seen.count = 0;
    for (size_t i = deriver->chunks.count; i-- > 0;) {
        if (!climb_chunk(&walk, &deriver->chunks.items[i], i == 0, error))
            return false;
    }
    deriver->climbed = deriver->frames.count;
    const pyu_chunk *newest = &deriver->chunks.items[0];
    settle_top(&walk, newest, current);
    return newest->copied < (size_t)layout->frame_extent ||
           check_no_gap(&walk, newest, current, error);
}
