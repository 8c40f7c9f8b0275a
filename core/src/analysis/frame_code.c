#include "analysis/frame_code.h"

#include "analysis/bytecode.h"
#include "objects/containers.h"
#include "objects/str.h"
#include "unwind/walker.h"

enum { MAX_NAMES = 1 << 14, MAX_UNITS = 1 << 16 };

bool pyu_read_frame_code(pyu_code_cache *codes, uint64_t frame, pyu_frame_code *at,
                         pyu_error *error) {
    pyu_object_reader *objects = codes->objects;
    const pyu_layout *layout = objects->layout;
    uint32_t stack_size = 0;
    if (!pyu_read(&objects->reader, frame, at->copy, (size_t)layout->frame_extent, "the frame",
                  error))
        return false;
    pyu_raw_frame raw = pyu_parse_frame(layout, frame, at->copy);
    const pyu_code_position *position =
        pyu_code_cache_lookup(codes, raw.code, raw.instruction, raw.tlbc_index, error);
    if (!position)
        return false;
    at->unit = position->unit;
    at->code = &codes->slots.items[position->slot].code;
    if (!pyu_read_part(objects, raw.code + (uint64_t)layout->code_stack_size, &stack_size,
                       sizeof stack_size, error))
        return false;
    at->value_count = stack_size;
    at->values = pyu_has(layout->frame_values) ? pyu_load_word(at->copy, layout->frame_values)
                                               : frame + at->code->frame_size - 8 * at->value_count;
    return pyu_code_bytecode(objects, at->code, 0, &at->bytecode, error);
}

/* `*index` is PYU_NONE if the code does not use the name. */
static bool find_name(pyu_object_reader *objects, uint64_t code, const char *name, uint32_t *index,
                      pyu_error *error) {
    pyu_sequence names;
    *index = PYU_NONE;
    if (!pyu_locate_tuple_member(objects, code, objects->layout->code_names, &names, error))
        return false;
    for (uint32_t i = 0; i < pyu_min(names.count, MAX_NAMES) && *index == PYU_NONE; i++) {
        uint64_t item = 0;
        bool is_equal = false;
        if (!pyu_sequence_item(objects, &names, i, &item, error) ||
            !pyu_str_equals(objects, item, name, &is_equal, error))
            return false;
        *index = is_equal ? i : PYU_NONE;
    }
    return true;
}

static uint32_t caches_of(const pyu_layout *layout, int32_t opcode) {
    return layout->opcode_caches ? (uint32_t)(layout->opcode_caches[opcode] - '0') : 0;
}

/* Its specialised forms are the only other instructions with as many caches. */
static bool loads_method(const pyu_layout *layout, uint8_t opcode) {
    return opcode == layout->opcode_load_method ||
           (layout->opcode_caches &&
            caches_of(layout, opcode) == caches_of(layout, layout->opcode_load_method));
}

typedef struct call_search {
    const pyu_bytecode *bytecode;
    uint32_t name, unit; /* of the method, and of the frame */
    int32_t first_line;
    bool *is_seen;
    uint32_t *pending; /* the units that a call on a later line leads to */
    size_t pending_count;
} call_search;

static void add_pending(call_search *search, uint32_t unit) {
    int32_t line = search->bytecode->units[unit].line;
    if (search->is_seen[unit] || (line != PYU_NO_LINE && line <= search->first_line))
        return;
    search->is_seen[unit] = true;
    search->pending[search->pending_count++] = unit;
}

/* A loop can bring the frame back from a later line, unless that leads through the first line. */
static bool comes_back(call_search *search) {
    while (search->pending_count) {
        pyu_edge edges[PYU_MAX_EDGES];
        uint32_t unit = search->pending[--search->pending_count];
        for (size_t i = pyu_edges_of(search->bytecode, unit, edges); i-- > 0;)
            add_pending(search, edges[i].to);
    }
    return search->is_seen[search->bytecode->units[search->unit].start];
}

/* A method that is loaded as a value can be called on any line. */
static bool may_have_called(call_search *search) {
    const pyu_bytecode *bytecode = search->bytecode;
    const pyu_layout *layout = &bytecode->layout;
    int32_t last_line = bytecode->units[search->unit].line;
    bool is_loaded = false;
    for (uint32_t unit = 0; unit < bytecode->code.units; unit = bytecode->units[unit].next) {
        const pyu_instruction *at = &bytecode->units[unit];
        if (!loads_method(layout, at->opcode) ||
            at->argument >> layout->method_name_shift != search->name)
            continue;
        bool is_value = layout->method_name_shift && !(at->argument & 1);
        if (is_value || (at->line >= search->first_line && at->line <= last_line))
            return true;
        add_pending(search, unit);
        is_loaded = true;
    }
    return !is_loaded || last_line == PYU_NO_LINE || comes_back(search);
}

static bool find_call(pyu_object_reader *objects, const pyu_frame_code *at, call_search search,
                      bool *has, pyu_error *error) {
    pyu_bytecode *bytecode = NULL;
    *has = true;
    if (at->code->units > MAX_UNITS)
        return true;
    if (!pyu_bytecode_read(objects, at->code->address, &bytecode, error))
        return error->status == PYU_UNSUPPORTED;
    search.bytecode = bytecode;
    search.is_seen = calloc(bytecode->code.units, sizeof *search.is_seen);
    search.pending = calloc(bytecode->code.units, sizeof *search.pending);
    bool ok = (search.is_seen && search.pending) || PYU_FAIL_MEMORY(error);
    if (ok && search.unit < bytecode->code.units)
        *has = may_have_called(&search);
    free(search.is_seen);
    free(search.pending);
    pyu_bytecode_destroy(bytecode);
    return ok;
}

bool pyu_has_passed_call(pyu_code_cache *codes, uint64_t frame, const char *method,
                         int32_t first_line, bool *has, pyu_error *error) {
    pyu_frame_code at;
    call_search search = {.first_line = first_line};
    *has = false;
    if (!pyu_read_frame_code(codes, frame, &at, error) ||
        !find_name(codes->objects, at.code->address, method, &search.name, error))
        return false;
    search.unit = (uint32_t)at.unit;
    return search.name == PYU_NONE || at.unit < 0 ||
           find_call(codes->objects, &at, search, has, error);
}
