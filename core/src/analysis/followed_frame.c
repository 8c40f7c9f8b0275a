#include "analysis/followed_frame.h"

#include "objects/containers.h"

static const pyu_instruction *instruction_at(const pyu_followed_frame *self, int32_t unit) {
    const pyu_bytecode *bytecode = self->bytecode;
    return (uint32_t)unit < bytecode->code.units ? &bytecode->units[bytecode->units[unit].start]
                                                 : NULL;
}

bool pyu_follow_frame(pyu_followed_frame *self, pyu_walker *walker, const pyu_runtime *runtime,
                      uint64_t frame, pyu_error *error) {
    pyu_bytecode_destroy(self->bytecode);
    *self = (pyu_followed_frame){0};
    pyu_raw_frame raw;
    if (!pyu_fetch_frame(walker, frame, &raw, error) ||
        !pyu_position_read(runtime, frame, &self->stored, error) ||
        !pyu_bytecode_open(runtime, raw.code, &self->bytecode, error))
        return false;
    if (self->stored.unit >= (int64_t)self->bytecode->code.units) {
        pyu_bytecode_destroy(self->bytecode);
        self->bytecode = NULL;
        return pyu_fail_corrupt(error, "the frame", frame, "is outside its code");
    }
    self->unit = self->stored.unit;
    self->fused_unit = self->stored.fused_unit;
    self->is_generator = raw.has_generator || raw.owner == PYU_OWNER_GENERATOR;
    self->is_entry = raw.is_entry;
    return true;
}

/* The stores that are only bookkeeping, and leave the frame on its instruction. */
static bool stays(const pyu_layout *layout, const pyu_instruction *from, const pyu_instruction *to,
                  uint32_t unit) {
    if (unit != to->start) /* 3.11, 3.12: an inlined call or its return marks a cache unit */
        return true;
    if (!from || unit == from->target || unit == from->handler)
        return false;
    if (pyu_has(layout->frame_lasti)) /* `yield from` steps back, so as to run again */
        return unit + 1 == from->start && from->flow != PYU_FLOW_END;
    /* 3.12: a generator's return leaves its loop just short of the end. */
    return layout->instruction_lags && from->flow == PYU_FLOW_LOOP && unit + 1 == from->target;
}

static bool refuse_compiled_code(pyu_walker *walker, const pyu_position *position,
                                 pyu_error *error) {
    uint8_t opcode = 0;
    if (position->unit < 0 || pyu_has(walker->layout->frame_lasti))
        return true;
    uint64_t address = position->start + 2 * (uint64_t)position->unit;
    return pyu_read_part(walker->objects, address, &opcode, 1, error) &&
           (walker->layout->opcode_flows[opcode] != 'u' ||
            PYU_FAIL(error, PYU_UNSUPPORTED, address, "the JIT has compiled this code"));
}

bool pyu_followed_frame_update(pyu_followed_frame *self, pyu_walker *walker,
                               const pyu_runtime *runtime, pyu_move *move, pyu_error *error) {
    const pyu_bytecode *bytecode = self->bytecode;
    pyu_position now;
    *move = PYU_MOVE_NONE;
    if (!pyu_position_read(runtime, self->stored.frame, &now, error))
        return false;
    if (now.unit == self->stored.unit && !self->is_behind)
        return true;
    self->stored = now;
    self->is_behind = false;
    const pyu_instruction *from = instruction_at(self, self->unit);
    const pyu_instruction *to = instruction_at(self, now.unit);
    if (!to || now.code != bytecode->code.address)
        return pyu_fail_corrupt(error, "the frame", now.frame, "has left its code");
    *move = PYU_MOVE_WITHIN_LINE;
    if (from && from->flow == PYU_FLOW_END && from->handler != (uint32_t)now.unit &&
        !self->was_restored && bytecode->layout.line_rule != PYU_RULE_RANGE_START) {
        self->was_restored = true; /* to where the exception was first raised */
        self->unit = now.unit;
        return true;
    }
    if (!self->was_restored && stays(walker->layout, from, to, (uint32_t)now.unit))
        return true;
    int32_t fused = self->fused_unit;
    self->fused_unit = -1;
    self->was_restored = false;
    if (from && fused >= 0 && fused != now.unit && from->handler != (uint32_t)now.unit) {
        self->is_behind = pyu_bytecode_starts_line(bytecode, self->unit, fused);
        self->unit = fused;
    }
    if (self->is_behind || pyu_bytecode_starts_line(bytecode, self->unit, now.unit))
        *move = PYU_MOVE_TO_LINE;
    if (!self->is_behind) {
        self->unit = now.unit;
        self->fused_unit = now.fused_unit;
    }
    return refuse_compiled_code(walker, &now, error);
}

const pyu_instruction *pyu_followed_frame_end(const pyu_followed_frame *self) {
    const pyu_instruction *at = instruction_at(self, self->unit);
    return at && at->flow == PYU_FLOW_END && !self->was_restored ? at : NULL;
}

static bool add_length(pyu_object_reader *objects, uint64_t code, int32_t field, uint64_t *sum,
                       pyu_error *error) {
    uint64_t tuple = 0;
    pyu_sequence names = {0};
    bool ok = !pyu_has(field) || (pyu_read_member(objects, code, field, &tuple, error) &&
                                  pyu_locate_sequence(objects, tuple, &names, error));
    *sum += names.count;
    return ok;
}

/* The stack pointer is in a register. But at a return the stack holds one value, which follows the
 * variables. */
bool pyu_followed_frame_result(const pyu_followed_frame *self, pyu_object_reader *objects,
                               uint64_t *value, pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    const pyu_instruction *at = pyu_followed_frame_end(self);
    uint64_t code = self->stored.code;
    uint64_t word = 0;
    *value = 0;
    if (!at)
        return true;
    if (at->opcode == layout->opcode_return_constant ||
        at->opcode == layout->opcode_monitored_return_constant) {
        pyu_sequence constants;
        return pyu_read_member(objects, code, layout->code_constants, &word, error) &&
               pyu_locate_sequence(objects, word, &constants, error) &&
               (at->argument < constants.count || pyu_fail_damaged(error, code)) &&
               pyu_sequence_item(objects, &constants, at->argument, value, error);
    }
    if (!pyu_read_member(objects, code, layout->code_local_count, &word, error))
        return false;
    uint64_t slots = (uint32_t)word;
    if (!add_length(objects, code, layout->code_cell_names, &slots, error) ||
        !add_length(objects, code, layout->code_free_names, &slots, error) ||
        !pyu_read_member(objects, self->stored.frame + 8 * slots, layout->frame_locals, value,
                         error))
        return false;
    *value &= ~(uint64_t)layout->ref_tag_mask;
    return true;
}
