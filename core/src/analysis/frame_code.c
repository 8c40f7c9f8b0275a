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

static bool find_load(pyu_object_reader *objects, const pyu_frame_code *at, uint32_t name,
                      int32_t first_line, bool *has, pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    int32_t last_line = pyu_lines_find(&at->code->lines, (uint32_t)at->unit);
    uint32_t argument = 0;
    *has = true; /* unless every load is found, and is on another line */
    if (at->code->units > MAX_UNITS || last_line == PYU_NO_LINE)
        return true;
    bool is_loaded = false;
    for (uint32_t unit = 0; unit < at->code->units;) {
        uint8_t word[2];
        if (!pyu_read_part(objects, at->bytecode + 2 * (uint64_t)unit, word, sizeof word, error) ||
            (strchr("lh", layout->opcode_flows[word[0]]) &&
             !pyu_restore_opcode(objects, at->code->address, unit, word, error)))
            return false;
        char flow = layout->opcode_flows[word[0]];
        if (flow == PYU_FLOW_UNKNOWN)
            return true;
        argument |= word[1];
        if (loads_method(layout, word[0]) && argument >> layout->method_name_shift == name) {
            int32_t line = pyu_lines_find(&at->code->lines, unit);
            if (line >= first_line && line <= last_line)
                return true;
            is_loaded = true;
        }
        argument = flow == PYU_FLOW_PREFIX ? argument << 8 : 0;
        unit += 1 + caches_of(layout, word[0]);
    }
    *has = !is_loaded;
    return true;
}

bool pyu_has_passed_call(pyu_code_cache *codes, uint64_t frame, const char *method,
                         int32_t first_line, bool *has, pyu_error *error) {
    pyu_frame_code at;
    uint32_t name = PYU_NONE;
    *has = false;
    return pyu_read_frame_code(codes, frame, &at, error) &&
           find_name(codes->objects, at.code->address, method, &name, error) &&
           (name == PYU_NONE || at.unit < 0 ||
            find_load(codes->objects, &at, name, first_line, has, error));
}
