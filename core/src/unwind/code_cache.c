#include "unwind/code_cache.h"

#include "discovery/runtime.h"

#include <inttypes.h>

/* Past the first limit a sampler empties the cache. The second limit bounds a single read. */
#define FLUSH_BYTES ((size_t)32 << 20)
#define MAX_HELD_BYTES ((size_t)2 << 30)

static size_t bytes_held_by(const pyu_code *code) {
    return code->lines.capacity * sizeof *code->lines.items +
           (code->opcode_kinds ? code->units : 0);
}

static void unload(pyu_code_cache *codes, pyu_code_slot *slot) {
    codes->held_bytes -= bytes_held_by(&slot->code);
    pyu_code_free(&slot->code);
    slot->load = 0;
}

/* Unloads each of these codes that is no longer the object at its address. */
static bool check_slots(pyu_code_cache *codes, const uint32_t *indices, size_t count,
                        pyu_error *error) {
    pyu_ranges *ranges = &codes->ranges;
    if (!PYU_RESERVE(*ranges, count * PYU_HASHED_RANGES) ||
        !PYU_RESERVE(codes->copies, count * PYU_HASHED_RANGES * PYU_MAX_HASHED_SIZE))
        return PYU_FAIL_MEMORY(error);
    ranges->count = 0;
    uint8_t *buffer = codes->copies.items;
    for (size_t i = 0; i < count; i++) {
        const pyu_code *code = &codes->slots.items[indices[i]].code;
        for (const pyu_range *range = code->hashed; range < code->hashed + code->hashed_count;
             buffer += range++->size)
            ranges->items[ranges->count++] = (pyu_range){range->address, range->size, buffer};
    }
    size_t read = pyu_read_ranges(&codes->objects->reader, ranges->items, ranges->count);
    /* The codes after one that cannot be read stay unchecked. */
    for (size_t i = 0, first = 0; i < count && first <= read; i++) {
        pyu_code_slot *slot = &codes->slots.items[indices[i]];
        size_t end = first + slot->code.hashed_count;
        if (slot->load && end <= read &&
            pyu_code_is_same(codes->layout, &slot->code, &ranges->items[first]))
            slot->checked_epoch = codes->epoch;
        else
            unload(codes, slot);
        first = end;
    }
    return true;
}

void pyu_code_cache_flush(pyu_code_cache *codes) {
    for (size_t i = 0; i < codes->slots.count; i++)
        pyu_code_free(&codes->slots.items[i].code);
    pyu_map_clear(&codes->position_index);
    pyu_map_clear(&codes->slot_index);
    codes->positions.count = codes->slots.count = codes->used.count = codes->held_bytes = 0;
}

bool pyu_code_cache_new_read(pyu_code_cache *codes, bool code_may_be_freed,
                             uint32_t tlbc_generation, pyu_error *error) {
    if (codes->held_bytes > FLUSH_BYTES)
        pyu_code_cache_flush(codes);
    codes->read++;
    codes->tlbc_generation = tlbc_generation;
    size_t used = codes->used.count;
    codes->used.count = 0;
    codes->epoch += code_may_be_freed;
    return !code_may_be_freed || used == 0 || codes->defers_checks ||
           check_slots(codes, codes->used.items, used, error);
}

bool pyu_code_cache_check_deferred(pyu_code_cache *codes, bool *all_same, pyu_error *error) {
    uint32_t *used = codes->used.items;
    size_t unchecked = 0;
    for (size_t i = 0; i < codes->used.count; i++) {
        uint32_t index = used[i];
        if (codes->slots.items[index].checked_epoch != codes->epoch) {
            used[i] = used[unchecked];
            used[unchecked++] = index;
        }
    }
    if (unchecked && !check_slots(codes, used, unchecked, error))
        return false;
    *all_same = true;
    for (size_t i = 0; i < unchecked; i++)
        *all_same &= codes->slots.items[used[i]].checked_epoch == codes->epoch;
    return true;
}

static bool load_code(pyu_code_cache *codes, pyu_code *code, pyu_error *error) {
    uint64_t address = code->address;
    if (pyu_code_load(codes->objects, codes->interner, address, code, error))
        return true;
    /* LLDB's cores of modified memory leave out constants that the loader has relocated. */
    if (!codes->may_look_up || error->status != PYU_UNREADABLE || error->address != address)
        return false;
    if (!codes->init_shim)
        codes->init_shim = pyu_find_symbol(codes->objects->reader.target, "_Py_InitCleanup");
    codes->may_look_up = codes->init_shim != 0; /* a miss is slow */
    return address == codes->init_shim &&
           pyu_code_assume_init_shim(codes->layout, codes->interner, address, code, error);
}

static bool load_slot(pyu_code_cache *codes, pyu_code_slot *slot, pyu_error *error) {
    pyu_code *code = &slot->code;
    if (codes->held_bytes > MAX_HELD_BYTES)
        return PYU_FAIL(error, PYU_LIMIT, code->address,
                        "the line tables are past the limit of 2 GiB in all");
    if (!load_code(codes, code, error))
        return false;
    pyu_location start = {code->function, code->file, code->first_line, PYU_FRAME_PYTHON};
    if ((codes->with_opcodes && !pyu_code_load_opcodes(codes->objects, code, error)) ||
        !pyu_intern_location(codes->interner, start, &slot->function, error)) {
        pyu_code_free(code);
        return false;
    }
    codes->held_bytes += bytes_held_by(code);
    codes->replaced |= slot->was_used;
    slot->was_used = true;
    slot->load = ++codes->loads ? codes->loads : ++codes->loads;
    slot->checked_epoch = codes->epoch - codes->defers_checks;
    return true;
}

/* The slot of the code object that is at this address now. */
static bool current_slot(pyu_code_cache *codes, uint64_t address, uint32_t *index,
                         pyu_error *error) {
    if (!pyu_is_pointer(address))
        return pyu_fail_corrupt(error, "the code object", address, "is at an impossible address");
    *index = pyu_map_get(&codes->slot_index, address, 0);
    if (*index == PYU_NONE) {
        *index = (uint32_t)codes->slots.count;
        if (!PYU_PUSH(codes->slots, ((pyu_code_slot){.code.address = address})) ||
            !pyu_map_put(&codes->slot_index, address, 0, *index))
            return PYU_FAIL_MEMORY(error);
        codes->held_bytes += sizeof(pyu_code_slot) + 4 * sizeof(pyu_map_slot);
    }
    pyu_code_slot *slot = &codes->slots.items[*index];
    if (slot->load && slot->used_read == codes->read)
        return true;
    if (slot->load && slot->checked_epoch != codes->epoch && !codes->defers_checks &&
        !check_slots(codes, index, 1, error))
        return false;
    if (!slot->load) {
        /* A running target may free the object, and reuse its parts, in the middle of the load. */
        bool may_change = !codes->objects->reader.caching && !codes->defers_checks;
        if (!load_slot(codes, slot, error) || (may_change && !check_slots(codes, index, 1, error)))
            return false;
        if (!slot->load)
            return pyu_fail_corrupt(error, "the code object", address, "changed as it was read");
    }
    slot->used_read = codes->read;
    return PYU_PUSH(codes->used, *index) || PYU_FAIL_MEMORY(error);
}

/* -1 for a frame that has run no instruction yet. */
static bool find_unit(pyu_object_reader *objects, const pyu_code *code, uint64_t instruction,
                      int32_t tlbc_index, int64_t *unit, pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    int64_t offset = 0;
    if (pyu_has(layout->frame_lasti)) {
        int64_t lasti = (int32_t)instruction;
        offset = lasti == -1 ? -2 : lasti * layout->lasti_scale;
    } else {
        uint64_t start = 0;
        if (!pyu_code_bytecode(objects, code, tlbc_index, &start, error))
            return false;
        offset = (int64_t)(instruction - start);
    }
    *unit = offset / 2;
    if (offset % 2 || *unit < -1 || *unit >= code->units)
        return PYU_FAIL(error, PYU_CORRUPT, code->address,
                        "a frame's instruction lies outside its code object at 0x%" PRIx64,
                        code->address);
    return true;
}

static bool describe(pyu_code_cache *codes, uint32_t slot_index, int64_t unit,
                     pyu_code_position *position, pyu_error *error) {
    const pyu_code_slot *slot = &codes->slots.items[slot_index];
    const pyu_code *code = &slot->code;
    bool hides_frames = pyu_has(codes->layout->code_first_traceable);
    *position = (pyu_code_position){
        .slot = slot_index,
        .load = slot->load,
        .tlbc_generation = codes->tlbc_generation,
        .function = slot->function,
        .frame_size = code->frame_size,
        .unit = (int32_t)unit,
        .opcode_kind = PYU_OPCODE_UNKNOWN,
        .started = !hides_frames || unit >= code->first_traceable,
        .at_start = unit == code->first_traceable,
        .is_shim =
            code->first_line == 0 && code->function == code->file && unit < code->first_traceable,
    };
    if (code->opcode_kinds && unit >= 0)
        position->opcode_kind = code->opcode_kinds[unit];
    int32_t line = unit < 0 ? code->first_line : pyu_lines_find(&code->lines, (uint32_t)unit);
    pyu_location location = {code->function, code->file, line, PYU_FRAME_PYTHON};
    if (!pyu_intern_location(codes->interner, location, &position->location, error))
        return false;
    pyu_note_code(codes->interner, position->location, code->address);
    return true;
}

const pyu_code_position *pyu_code_cache_resolve(pyu_code_cache *codes, uint64_t code,
                                                uint64_t instruction, int32_t tlbc_index,
                                                pyu_error *error) {
    uint32_t slot = 0;
    if (!current_slot(codes, code, &slot, error))
        return NULL;
    uint32_t index = pyu_map_get(&codes->position_index, code, instruction);
    if (index != PYU_NONE) {
        const pyu_code_position *known = &codes->positions.items[index];
        if (known->load == codes->slots.items[slot].load &&
            known->tlbc_generation == codes->tlbc_generation)
            return known;
    }
    int64_t unit = 0;
    pyu_code_position position;
    if (!find_unit(codes->objects, &codes->slots.items[slot].code, instruction, tlbc_index, &unit,
                   error) ||
        !describe(codes, slot, unit, &position, error))
        return NULL;
    if (index == PYU_NONE) {
        index = (uint32_t)codes->positions.count;
        if (!PYU_PUSH(codes->positions, position) ||
            !pyu_map_put(&codes->position_index, code, instruction, index)) {
            (void)PYU_FAIL_MEMORY(error);
            return NULL;
        }
        codes->held_bytes += sizeof position + 4 * sizeof(pyu_map_slot);
    }
    codes->positions.items[index] = position;
    return &codes->positions.items[index];
}

bool pyu_code_cache_has_code(const pyu_code_cache *codes, uint64_t code) {
    uint32_t index = pyu_map_get(&codes->slot_index, code, 0);
    return index != PYU_NONE && codes->slots.items[index].load &&
           codes->slots.items[index].used_read == codes->read;
}

void pyu_code_cache_free(pyu_code_cache *codes) {
    pyu_code_cache_flush(codes);
    free(codes->positions.items);
    free(codes->slots.items);
    free(codes->used.items);
    free(codes->ranges.items);
    free(codes->copies.items);
}
