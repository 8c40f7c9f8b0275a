#include "stacks/sites.h"

#include "discovery/runtime.h"

#include <inttypes.h>

/* Past the first, a sampler starts the cache afresh. The second bounds a single read. */
#define FLUSH_BYTES ((size_t)32 << 20)
#define MAX_HELD_BYTES ((size_t)2 << 30)

static size_t bytes_held_by(const pyu_code *code) {
    return code->lines.capacity * sizeof *code->lines.items +
           (code->opcode_kinds ? code->units : 0);
}

static void unload(pyu_sites *sites, pyu_code_slot *slot) {
    sites->held_bytes -= bytes_held_by(&slot->code);
    pyu_code_free(&slot->code);
    slot->load = 0;
}

/* Unloads each of these codes that is no longer the object at its address. */
static bool check_slots(pyu_sites *sites, const uint32_t *indices, size_t count, pyu_error *error) {
    pyu_ranges *ranges = &sites->ranges;
    if (!PYU_RESERVE(*ranges, count * PYU_CODE_PROOFS) ||
        !PYU_RESERVE(sites->copies, count * PYU_CODE_PROOFS * PYU_MAX_PROOF_SIZE))
        return PYU_FAIL_MEMORY(error);
    ranges->count = 0;
    uint8_t *buffer = sites->copies.items;
    for (size_t i = 0; i < count; i++) {
        const pyu_code *code = &sites->slots.items[indices[i]].code;
        for (const pyu_range *proof = code->proofs; proof < code->proofs + code->proof_count;
             buffer += proof++->size)
            ranges->items[ranges->count++] = (pyu_range){proof->address, proof->size, buffer};
    }
    size_t read = pyu_read_ranges(&sites->heap->reader, ranges->items, ranges->count);
    /* The codes after one that cannot be read stay unchecked. */
    for (size_t i = 0, first = 0; i < count && first <= read; i++) {
        pyu_code_slot *slot = &sites->slots.items[indices[i]];
        size_t end = first + slot->code.proof_count;
        if (slot->load && end <= read &&
            pyu_code_is_same(sites->heap->layout, &slot->code, &ranges->items[first]))
            slot->checked_epoch = sites->epoch;
        else
            unload(sites, slot);
        first = end;
    }
    return true;
}

static void flush(pyu_sites *sites) {
    for (size_t i = 0; i < sites->slots.count; i++)
        pyu_code_free(&sites->slots.items[i].code);
    pyu_map_clear(&sites->site_index);
    pyu_map_clear(&sites->slot_index);
    sites->sites.count = sites->slots.count = sites->used.count = sites->held_bytes = 0;
}

bool pyu_sites_new_read(pyu_sites *sites, bool code_may_be_freed, uint32_t tlbc_generation,
                        pyu_error *error) {
    if (sites->held_bytes > FLUSH_BYTES)
        flush(sites);
    sites->read++;
    sites->tlbc_generation = tlbc_generation;
    size_t used = sites->used.count;
    sites->used.count = 0;
    sites->epoch += code_may_be_freed;
    return !code_may_be_freed || used == 0 || check_slots(sites, sites->used.items, used, error);
}

static bool load_code(pyu_sites *sites, pyu_code *code, pyu_error *error) {
    uint64_t address = code->address;
    if (pyu_code_load(sites->heap, sites->interner, address, code, error))
        return true;
    /* LLDB's cores of modified memory leave out constants that the loader has relocated. */
    if (!sites->may_look_up || error->status != PYU_UNREADABLE || error->address != address)
        return false;
    if (!sites->init_shim)
        sites->init_shim = pyu_find_symbol(sites->heap->reader.target, "_Py_InitCleanup");
    sites->may_look_up = sites->init_shim != 0; /* a miss is slow */
    return address == sites->init_shim &&
           pyu_code_assume_init_shim(sites->heap->layout, sites->interner, address, code, error);
}

static bool load_slot(pyu_sites *sites, pyu_code_slot *slot, pyu_error *error) {
    pyu_code *code = &slot->code;
    if (sites->held_bytes > MAX_HELD_BYTES)
        return PYU_FAIL(error, PYU_LIMIT, code->address,
                        "the line tables are past the limit of 2 GiB in all");
    if (!load_code(sites, code, error))
        return false;
    pyu_location start = {code->function, code->file, code->first_line, PYU_FRAME_PYTHON};
    if ((sites->with_opcodes && !pyu_code_load_opcodes(sites->heap, code, error)) ||
        !pyu_intern_location(sites->interner, start, &slot->function, error)) {
        pyu_code_free(code);
        return false;
    }
    sites->held_bytes += bytes_held_by(code);
    sites->replaced |= slot->was_used;
    slot->was_used = true;
    slot->load = ++sites->loads ? sites->loads : ++sites->loads;
    slot->checked_epoch = sites->epoch;
    return true;
}

/* The slot of the code object that is at this address now. */
static bool current_slot(pyu_sites *sites, uint64_t address, uint32_t *index, pyu_error *error) {
    if (!pyu_is_pointer(address))
        return pyu_fail_corrupt(error, "the code object", address, "is at an impossible address");
    *index = pyu_map_get(&sites->slot_index, address, 0);
    if (*index == PYU_NONE) {
        *index = (uint32_t)sites->slots.count;
        if (!PYU_PUSH(sites->slots, ((pyu_code_slot){.code.address = address})) ||
            !pyu_map_put(&sites->slot_index, address, 0, *index))
            return PYU_FAIL_MEMORY(error);
        sites->held_bytes += sizeof(pyu_code_slot) + 4 * sizeof(pyu_map_slot);
    }
    pyu_code_slot *slot = &sites->slots.items[*index];
    if (slot->load && slot->used_read == sites->read)
        return true;
    if (slot->load && slot->checked_epoch != sites->epoch && !check_slots(sites, index, 1, error))
        return false;
    if (!slot->load) {
        /* A running target may free the object, and reuse its parts, in the middle of the load. */
        bool may_change = !sites->heap->reader.caching;
        if (!load_slot(sites, slot, error) || (may_change && !check_slots(sites, index, 1, error)))
            return false;
        if (!slot->load)
            return pyu_fail_corrupt(error, "the code object", address, "changed as it was read");
    }
    slot->used_read = sites->read;
    return PYU_PUSH(sites->used, *index) || PYU_FAIL_MEMORY(error);
}

/* -1 for a frame that has run no instruction yet. */
static bool find_unit(pyu_heap *heap, const pyu_code *code, uint64_t instruction,
                      int32_t tlbc_index, int64_t *unit, pyu_error *error) {
    const pyu_layout *layout = heap->layout;
    int64_t offset = 0;
    if (pyu_has(layout->frame_lasti)) {
        int64_t lasti = (int32_t)instruction;
        offset = lasti == -1 ? -2 : lasti * layout->lasti_scale;
    } else {
        uint64_t start = 0;
        if (!pyu_code_bytecode(heap, code, tlbc_index, &start, error))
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

static bool describe(pyu_sites *sites, uint32_t slot_index, int64_t unit, pyu_site *site,
                     pyu_error *error) {
    const pyu_code_slot *slot = &sites->slots.items[slot_index];
    const pyu_code *code = &slot->code;
    bool hides_frames = pyu_has(sites->heap->layout->code_first_traceable);
    *site = (pyu_site){
        .slot = slot_index,
        .load = slot->load,
        .tlbc_generation = sites->tlbc_generation,
        .function = slot->function,
        .frame_size = code->frame_size,
        .opcode_kind = PYU_OPCODE_UNKNOWN,
        .started = !hides_frames || unit >= code->first_traceable,
        .at_start = unit == code->first_traceable,
        .is_shim =
            code->first_line == 0 && code->function == code->file && unit < code->first_traceable,
    };
    if (code->opcode_kinds && unit >= 0)
        site->opcode_kind = code->opcode_kinds[unit];
    int32_t line = unit < 0 ? code->first_line : pyu_lines_find(&code->lines, (uint32_t)unit);
    pyu_location location = {code->function, code->file, line, PYU_FRAME_PYTHON};
    if (!pyu_intern_location(sites->interner, location, &site->location, error))
        return false;
    pyu_note_code(sites->interner, site->location, code->address);
    return true;
}

const pyu_site *pyu_sites_resolve(pyu_sites *sites, uint64_t code, uint64_t instruction,
                                  int32_t tlbc_index, pyu_error *error) {
    uint32_t slot = 0;
    if (!current_slot(sites, code, &slot, error))
        return NULL;
    uint32_t index = pyu_map_get(&sites->site_index, code, instruction);
    if (index != PYU_NONE) {
        const pyu_site *known = &sites->sites.items[index];
        if (known->load == sites->slots.items[slot].load &&
            known->tlbc_generation == sites->tlbc_generation)
            return known;
    }
    int64_t unit = 0;
    pyu_site site;
    if (!find_unit(sites->heap, &sites->slots.items[slot].code, instruction, tlbc_index, &unit,
                   error) ||
        !describe(sites, slot, unit, &site, error))
        return NULL;
    if (index == PYU_NONE) {
        index = (uint32_t)sites->sites.count;
        if (!PYU_PUSH(sites->sites, site) ||
            !pyu_map_put(&sites->site_index, code, instruction, index)) {
            (void)PYU_FAIL_MEMORY(error);
            return NULL;
        }
        sites->held_bytes += sizeof site + 4 * sizeof(pyu_map_slot);
    }
    sites->sites.items[index] = site;
    return &sites->sites.items[index];
}

bool pyu_sites_has_code(const pyu_sites *sites, uint64_t code) {
    uint32_t index = pyu_map_get(&sites->slot_index, code, 0);
    return index != PYU_NONE && sites->slots.items[index].load &&
           sites->slots.items[index].used_read == sites->read;
}

void pyu_sites_free(pyu_sites *sites) {
    flush(sites);
    free(sites->sites.items);
    free(sites->slots.items);
    free(sites->used.items);
    free(sites->ranges.items);
    free(sites->copies.items);
}
