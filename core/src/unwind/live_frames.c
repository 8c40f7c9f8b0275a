/* Which frames in the copies of a running thread's chunks are alive.
 *
 * From 3.14 a dead frame has no code. Before, it keeps everything, but two things still tell: only
 * a live frame is marked as executing, and a live frame that is waiting in a call has its callee
 * right above it. */
#include "base/cycle.h"
#include "unwind/running_unwinder.h"

enum { COMPARED_BLOCK = 1024 };

typedef struct scan {
    pyu_running_unwinder *unwinder;
    const pyu_layout *layout;
    bool dead_frames_keep_code;
    size_t certain;             /* this many frames are known to be alive */
    size_t reusable, last_seen; /* the frames and the bytes of the last scan */
} scan;

static bool can_call(const pyu_code_position *position) {
    return position->is_shim || position->opcode_kind == PYU_OPCODE_CALL ||
           position->opcode_kind == PYU_OPCODE_UNKNOWN;
}

static bool is_inlined(const pyu_raw_frame *frame, const pyu_chunk_frame *caller) {
    return caller && frame->previous == caller->raw.address && !frame->is_entry;
}

/* The tests that need no code object: that of a dead frame may be gone, and is slow to miss. */
static bool could_follow(const pyu_layout *layout, const pyu_raw_frame *frame,
                         const pyu_chunk_frame *caller, const pyu_chunk *chunk) {
    if (frame->owner != PYU_OWNER_THREAD || !pyu_is_pointer(frame->code))
        return false;
    if (caller && !caller->position.started && !caller->position.is_shim)
        return false;
    if (is_inlined(frame, caller))
        return !caller->raw.executing && can_call(&caller->position);
    if (!layout->has_entry_frames && frame->previous == (caller ? caller->raw.address : 0))
        return frame->is_entry;
    return pyu_is_pointer(frame->previous) && frame->previous - chunk->address >= chunk->size;
}

/* A frame whose code cannot be read is either what a dead one left, or a live one whose code has
 * been freed since the copy. Ending the stack below a live one would give its time to its caller.
 */
static bool is_dead(const scan *walk, const pyu_chunk_frame *frame, const pyu_chunk_frame *caller,
                    const pyu_chunk *chunk) {
    if (frame->raw.executing)
        return false;
    /* A frame that is being built has its new code a moment before its new instruction. */
    if (pyu_code_cache_has_code(walk->unwinder->codes, frame->raw.code))
        return true;
    return !is_inlined(&frame->raw, caller) &&
           (walk->dead_frames_keep_code || chunk->top <= frame->raw.address);
}

/* Most frames are where they were a tick ago, and then need no lookup. */
static bool find_position(pyu_running_unwinder *unwinder, size_t index, pyu_error *error) {
    pyu_chunk_frame *frame = &unwinder->frames.items[index];
    if (index < unwinder->with_positions && frame->position_code == frame->raw.code &&
        frame->position_instruction == frame->raw.instruction &&
        pyu_position_is_current(unwinder->codes, &frame->position))
        return true;
    const pyu_code_position *position = pyu_position_of(unwinder->walker, &frame->raw, error);
    if (!position)
        return false;
    frame->position = *position;
    frame->position_code = frame->raw.code;
    frame->position_instruction = frame->raw.instruction;
    unwinder->with_positions = pyu_max(unwinder->with_positions, index + 1);
    return true;
}

/* Keeps the chunk's bytes for the next scan, and tells how many at its start the last one saw. */
static bool save_bytes(scan *walk, const pyu_chunk *chunk, size_t size, size_t *same) {
    pyu_bytes *seen = &walk->unwinder->seen;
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

static inline void accept_frame(scan *walk, const pyu_chunk *chunk, bool newest, size_t index) {
    pyu_chunk_frame *frame = &walk->unwinder->frames.items[index];
    size_t offset = frame->raw.address - chunk->address;
    frame->copy = chunk->copy + offset;
    frame->copied = chunk->copied - offset;
    if (!newest || !walk->dead_frames_keep_code || frame->raw.executing ||
        (walk->certain == index &&
         (index ? is_inlined(&frame->raw, frame - 1) : chunk->top > frame->raw.address)))
        walk->certain = index + 1;
}

/* Equal bytes decode to the same frames, while their code objects are the same. Returns the address
 * at which the scan goes on. */
static uint64_t reuse_frames(scan *walk, const pyu_chunk *chunk, bool newest, size_t same) {
    pyu_running_unwinder *unwinder = walk->unwinder;
    const pyu_code_cache *codes = unwinder->codes;
    uint64_t address = chunk->first, end = chunk->address + same;
    size_t count = unwinder->frames.count;
    for (const pyu_code_position *checked = NULL; count < walk->reusable; count++) {
        const pyu_chunk_frame *frame = &unwinder->frames.items[count];
        const pyu_code_position *position = &frame->position;
        pyu_error ignored; /* the scan meets it again */
        if (frame->raw.address != address ||
            address + pyu_max(position->frame_size, (size_t)walk->layout->frame_extent) > end ||
            position->opcode_kind == PYU_OPCODE_RETURN)
            break;
        bool is_checked = checked && checked->load == position->load &&
                          checked->tlbc_generation == position->tlbc_generation;
        if (!is_checked && !pyu_position_is_current(codes, position) &&
            !(pyu_position_of(unwinder->walker, &frame->raw, &ignored) &&
              pyu_position_is_current(codes, position)))
            break;
        checked = position;
        accept_frame(walk, chunk, newest, count);
        address += position->frame_size;
    }
    unwinder->frames.count = count;
    if (address != chunk->top)
        walk->reusable = 0; /* the next chunk's first frame may have another caller */
    return address;
}

static bool scan_chunk(scan *walk, const pyu_chunk *chunk, bool newest, pyu_error *error) {
    pyu_running_unwinder *unwinder = walk->unwinder;
    const pyu_layout *restrict layout = walk->layout;
    uint64_t end = newest ? chunk->address + chunk->size : chunk->top;
    size_t same = 0;
    if (!save_bytes(walk, chunk, pyu_min(end - chunk->address, chunk->copied), &same))
        return PYU_FAIL_MEMORY(error);
    for (uint64_t address = reuse_frames(walk, chunk, newest, same);
         address + (uint64_t)layout->frame_extent <= end;) {
        size_t offset = address - chunk->address;
        size_t count = unwinder->frames.count;
        if (offset + (size_t)layout->frame_extent > chunk->copied)
            return pyu_fail_corrupt(error, "the stack chunk", chunk->address, "outgrew its copy");
        if (!PYU_RESERVE(unwinder->frames, count + 1))
            return PYU_FAIL_MEMORY(error);
        pyu_chunk_frame *frame = &unwinder->frames.items[count];
        const pyu_chunk_frame *caller = count ? frame - 1 : NULL;
        frame->raw = pyu_parse_frame(layout, address, chunk->copy + offset);
        if (!could_follow(layout, &frame->raw, caller, chunk))
            return newest || pyu_fail_corrupt(error, "the frame", address, "has no caller");
        const pyu_code_position *position = &frame->position;
        if (!find_position(unwinder, count, error))
            return newest && !pyu_error_is_fatal(error) && is_dead(walk, frame, caller, chunk);
        if (position->frame_size > end - address)
            return pyu_fail_corrupt(error, "the frame", address,
                                    "is cut off by the end of its chunk");
        frame->opens_chunk = address == chunk->first;
        accept_frame(walk, chunk, newest, unwinder->frames.count++);
        if (position->opcode_kind == PYU_OPCODE_RETURN && newest)
            break;
        address += position->frame_size;
    }
    return true;
}

/* Whether the interpreter would already, or still, name the caller as the current frame. */
static bool is_unlinked(const pyu_chunk_frame *frame, uint64_t current) {
    if (!frame->position.started)
        return true;
    return frame->position.opcode_kind == PYU_OPCODE_RETURN && !frame->raw.executing &&
           frame->raw.address != current;
}

/* Tracing hides opcodes, a return's too, and marks no frame as executing while a hook runs. Then
 * only the thread state tells a dead frame from a live one. */
static bool has_hidden_return(const scan *walk, const pyu_chunk_frame *frame,
                              const pyu_chunk *chunk, uint64_t current) {
    return walk->dead_frames_keep_code && frame->position.opcode_kind == PYU_OPCODE_UNKNOWN &&
           !frame->raw.executing && frame->raw.address - chunk->address < chunk->size &&
           current >= chunk->address && current < frame->raw.address;
}

/* The chunk's top cannot tell: it rises over what a dead frame left before a new one is written. */
static bool is_under_current(const pyu_running_unwinder *unwinder, size_t index,
                             const pyu_chunk *chunk, uint64_t current) {
    if (current - chunk->address < chunk->size)
        return current >= unwinder->frames.items[index].raw.address;
    for (; index < unwinder->frames.count; index++) {
        char kind = unwinder->frames.items[index].position.opcode_kind;
        if (kind == PYU_OPCODE_RESUME || kind == PYU_OPCODE_UNKNOWN)
            return true; /* it may be running a generator */
    }
    return false;
}

static void choose_innermost(scan *walk, const pyu_chunk *newest, uint64_t current) {
    pyu_running_unwinder *unwinder = walk->unwinder;
    unwinder->first_unproven = SIZE_MAX;
    if (walk->certain < unwinder->frames.count) {
        /* Called from C, and not executing: waiting in a call or in a hook, or ended by an
         * exception. */
        const pyu_chunk_frame *frame = &unwinder->frames.items[walk->certain];
        bool in_call = can_call(&frame->position) ||
                       frame->position.opcode_kind == PYU_OPCODE_RESUME ||
                       frame->raw.address == current;
        if (in_call && newest->top > frame->raw.address &&
            is_under_current(unwinder, walk->certain, newest, current))
            unwinder->first_unproven = walk->certain;
        else
            unwinder->frames.count = walk->certain;
    }
    const pyu_code_position *top =
        unwinder->frames.count ? &unwinder->frames.items[unwinder->frames.count - 1].position
                               : NULL;
    unwinder->is_on_edge =
        top && (!top->started || top->at_start || top->opcode_kind == PYU_OPCODE_RETURN);
    for (; unwinder->frames.count; unwinder->frames.count--) {
        const pyu_chunk_frame *frame = &unwinder->frames.items[unwinder->frames.count - 1];
        if (!is_unlinked(frame, current) && !has_hidden_return(walk, frame, newest, current))
            break;
    }
}

/* A finalizer can run above a frame that is being torn down, where the scan does not reach. */
static bool check_no_gap(const scan *walk, const pyu_chunk *chunk, uint64_t current,
                         pyu_error *error) {
    const pyu_running_unwinder *unwinder = walk->unwinder;
    const pyu_chunk_frame *top =
        unwinder->frames.count ? &unwinder->frames.items[unwinder->frames.count - 1] : NULL;
    uint64_t next = top && top->raw.address - chunk->address < chunk->size
                        ? top->raw.address + top->position.frame_size
                        : chunk->first;
    if (current <= next ||
        current - chunk->address > chunk->copied - (size_t)walk->layout->frame_extent)
        return true;
    pyu_raw_frame frame =
        pyu_parse_frame(walk->layout, current, chunk->copy + (current - chunk->address));
    if (frame.owner != PYU_OWNER_THREAD || !pyu_is_pointer(frame.code) ||
        (walk->dead_frames_keep_code && !frame.executing))
        return true;
    const pyu_code_position *position = pyu_position_of(unwinder->walker, &frame, error);
    if (!position)
        return !pyu_error_is_fatal(error);
    return !position->started || position->opcode_kind == PYU_OPCODE_RETURN ||
           pyu_fail_corrupt(error, "the frame", current, "does not adjoin its caller");
}

bool pyu_find_live_frames(pyu_running_unwinder *unwinder, const pyu_thread_state *thread,
                          uint64_t current, pyu_error *error) {
    const pyu_layout *layout = unwinder->layout;
    unwinder->chunks.count = unwinder->frames.count = 0;
    pyu_chunk chunk;
    if (!pyu_fetch_newest_chunk(unwinder->walker, thread, &chunk, error))
        return false;
    for (pyu_cycle_finder finder = {0};;) {
        if (pyu_closes_cycle(&finder, chunk.address))
            return pyu_fail_corrupt(error, "the stack chunk", chunk.address, "is part of a cycle");
        if (!PYU_PUSH(unwinder->chunks, chunk))
            return PYU_FAIL_MEMORY(error);
        if (!chunk.previous)
            break;
        if (unwinder->chunks.count >= PYU_MAX_CHUNKS)
            return PYU_FAIL(error, PYU_LIMIT, chunk.address, "the stack has too many chunks");
        if (!pyu_fetch_older_chunk(unwinder->walker, &chunk, error))
            return false;
    }
    scan walk = {unwinder, layout, .dead_frames_keep_code = pyu_has(layout->frame_stack_depth),
                 .reusable = unwinder->scanned, .last_seen = unwinder->seen.count};
    unwinder->scanned = unwinder->seen.count = 0;
    for (size_t i = unwinder->chunks.count; i-- > 0;) {
        if (!scan_chunk(&walk, &unwinder->chunks.items[i], i == 0, error))
            return false;
    }
    unwinder->scanned = unwinder->frames.count;
    const pyu_chunk *newest = &unwinder->chunks.items[0];
    choose_innermost(&walk, newest, current);
    return newest->copied < (size_t)layout->frame_extent ||
           check_no_gap(&walk, newest, current, error);
}
