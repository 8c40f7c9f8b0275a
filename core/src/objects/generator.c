#include "objects/generator.h"

#include "objects/code.h"
#include "objects/library_types.h"

/* tp_weaklistoffset lies this far before tp_members, and gi_qualname this far after the list. */
enum { WEAK_LIST_BEFORE_MEMBERS = 32, NAME_AFTER_WEAK_LIST = 16 };

/* The instruction that the frame is at, in two-byte units. */
static bool find_unit(pyu_object_reader *objects, const pyu_code *code, const uint8_t *frame,
                      int64_t *unit, pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    uint64_t start = 0;
    if (pyu_has(layout->frame_lasti)) {
        int64_t lasti = pyu_load_int(frame, layout->frame_lasti);
        *unit = lasti == -1 ? -1 : lasti * layout->lasti_scale / 2;
    } else if (pyu_code_bytecode(objects, code, pyu_load_int(frame, layout->frame_tlbc_index),
                                 &start, error)) {
        *unit = (int64_t)(pyu_load_word(frame, layout->frame_instruction) - start) / 2;
    } else {
        return false;
    }
    return (*unit >= -1 && *unit < code->units) || pyu_fail_damaged(error, code->address);
}

static bool read_position(pyu_object_reader *objects, const uint8_t *frame,
                          pyu_generator *generator, pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    uint64_t address = pyu_load_word(frame, layout->frame_code) & ~(uint64_t)layout->ref_tag_mask;
    pyu_interner names = {0};
    pyu_code code;
    int64_t unit = 0;
    bool ok = pyu_code_load(objects, &names, address, &code, error) &&
              find_unit(objects, &code, frame, &unit, error) &&
              pyu_read_member(objects, address, layout->code_file, &generator->file, error);
    generator->state = PYU_GENERATOR_NEW;
    if (ok && unit >= code.first_traceable) {
        generator->state = PYU_GENERATOR_SUSPENDED;
        generator->line = pyu_lines_find(&code.lines, (uint32_t)unit);
    }
    pyu_code_free(&code);
    pyu_interner_free(&names);
    return ok;
}

bool pyu_read_generator(pyu_object_reader *objects, uint64_t object, pyu_generator *generator,
                        pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    uint64_t type = 0;
    uint64_t weak_list = 0;
    *generator = (pyu_generator){.state = PYU_GENERATOR_FINISHED, .line = PYU_NO_LINE};
    if (!pyu_read_member(objects, object, layout->object_type, &type, error) ||
        !pyu_read_member(objects, type, layout->type_members - WEAK_LIST_BEFORE_MEMBERS, &weak_list,
                         error) ||
        !pyu_read_member(objects, object + weak_list, NAME_AFTER_WEAK_LIST, &generator->name,
                         error))
        return false;

    uint64_t address = object + (uint64_t)layout->generator_frame;
    uint8_t frame[PYU_MAX_EXTENT];
    if (pyu_has(layout->generator_frame)) {
        int8_t state = 0;
        if (!pyu_read_part(objects, object + (uint64_t)layout->generator_state, &state, 1, error))
            return false;
        if (state == layout->generator_running_state)
            generator->state = PYU_GENERATOR_RUNNING;
        if (state >= layout->generator_running_state)
            return true;
    } else if (!pyu_read_member(objects, pyu_body_of(layout, object), 0, &address, error)) {
        return false;
    }
    if (!address)
        return true;
    if (!pyu_read_part(objects, address, frame, (size_t)layout->frame_extent, error))
        return false;
    if (pyu_has(layout->frame_state) &&
        (int8_t)pyu_load_byte(frame, layout->frame_state) == layout->frame_running_state) {
        generator->state = PYU_GENERATOR_RUNNING;
        return true;
    }
    return read_position(objects, frame, generator, error);
}
