/* A `with` keeps its __exit__ on the value stack. A running frame does not record how much of that
 * stack is in use, but the statement's exception handler knows the slot. */
#include "analysis/with_blocks.h"

#include "analysis/bytecode.h"
#include "analysis/frame_code.h"

enum { MAX_OLD_BLOCKS = 20, MAX_HANDLERS = 4 * PYU_MAX_WITH_BLOCKS, MAX_SEARCHED_UNITS = 1 << 20 };
enum { MAX_PREFIXES = 3 };
/* A method in Python has 4 words after its header. One in C has 5, or 6 if it knows its class. */
enum { FEWEST_METHOD_WORDS = 4, MOST_METHOD_WORDS = 6 };

typedef struct search {
    pyu_object_reader *objects;
    const pyu_frame_code *at;
    pyu_with_blocks *blocks;
} search;

/* A core may lack the names of these types. All have `self` in the same place. */
bool pyu_read_bound_self(pyu_object_reader *objects, uint64_t method, uint64_t *self,
                         pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    pyu_type type;
    *self = 0;
    if (!pyu_read_type_of(objects, method, &type, error))
        return false;
    int64_t header = layout->method_function;
    bool is_method = !(type.flags & PYU_TYPE_HEAP) && !type.item_size &&
                     type.basic_size >= header + INT64_C(8) * FEWEST_METHOD_WORDS &&
                     type.basic_size <= header + INT64_C(8) * MOST_METHOD_WORDS;
    return !is_method || pyu_read_member(objects, method, layout->method_self, self, error);
}

static bool read_unit(const search *self, uint64_t unit, uint8_t word[2], pyu_error *error) {
    if (unit >= self->at->code->units)
        return pyu_fail_corrupt(error, "the code object", self->at->code->address,
                                "has a handler outside its bytecode");
    return pyu_read_part(self->objects, self->at->bytecode + 2 * unit, word, 2, error);
}

static bool is_with_handler(const search *self, uint32_t unit, bool *is, pyu_error *error) {
    const pyu_layout *layout = self->objects->layout;
    uint8_t word[2];
    if (!read_unit(self, unit, word, error) ||
        (strchr("lh", layout->opcode_flows[word[0]]) &&
         !pyu_restore_opcode(self->objects, self->at->code->address, unit, word, error)))
        return false;
    *is = word[0] == layout->opcode_with_handler;
    return true;
}

static bool read_slot(const search *self, uint64_t slot, uint64_t *object, pyu_error *error) {
    if (slot >= self->at->value_count)
        return pyu_fail_corrupt(error, "the code object", self->at->code->address,
                                "has a handler outside its value stack");
    bool ok = pyu_read_member(self->objects, self->at->values + 8 * slot, 0, object, error);
    *object &= ~(uint64_t)self->objects->layout->ref_tag_mask;
    return ok;
}

static bool add_block(const search *self, uint64_t depth, uint32_t unit, pyu_error *error) {
    uint64_t slots = (uint64_t)self->objects->layout->with_slots;
    uint64_t object = 0;
    uint64_t method = 0;
    self->blocks->depth++;
    if (slots > 1 && !read_slot(self, depth - 1, &object, error))
        return false;
    if (!object && (!read_slot(self, depth - slots, &method, error) ||
                    !pyu_read_bound_self(self->objects, method, &object, error)))
        return false;
    if (object && self->blocks->count < PYU_MAX_WITH_BLOCKS)
        self->blocks->items[self->blocks->count++] =
            (pyu_with_block){object, pyu_lines_find(&self->at->code->lines, unit)};
    return true;
}

static bool find_handler(const pyu_bytes *table, uint32_t unit, pyu_handler *handler) {
    for (size_t at = 0; pyu_next_handler(table, &at, handler) && handler->start <= unit;)
        if (unit < handler->end)
            return true;
    return false;
}

/* The table gives only the innermost handler. But that handler's own code is covered by the next
 * one out. The second instruction of a `with`'s handler calls __exit__, on the statement's line. */
static bool follow_handlers(const search *self, const pyu_bytes *table, uint32_t unit,
                            pyu_error *error) {
    pyu_handler handler;
    for (int i = 0; find_handler(table, unit, &handler); i++) {
        bool is_with = false;
        unit = handler.target;
        if (i == MAX_HANDLERS)
            return pyu_fail_corrupt(error, "the code object", self->at->code->address,
                                    "has a cycle of handlers");
        if (!is_with_handler(self, unit + 1, &is_with, error) ||
            (is_with && !add_block(self, handler.depth, unit + 1, error)))
            return false;
    }
    return true;
}

static bool read_argument(const search *self, uint32_t unit, uint64_t *argument, pyu_error *error) {
    *argument = 0;
    for (uint32_t back = 0; back <= MAX_PREFIXES && back <= unit; back++) {
        uint8_t word[2];
        if (!read_unit(self, unit - back, word, error))
            return false;
        if (back && self->objects->layout->opcode_flows[word[0]] != PYU_FLOW_PREFIX)
            break;
        *argument |= (uint64_t)word[1] << 8 * back;
    }
    return true;
}

/* To 3.9 a handler has the line of the body's end. So move `*unit` back to where it was set up. */
static bool find_setup(const search *self, uint32_t handler, uint32_t *unit, pyu_error *error) {
    const pyu_layout *layout = self->objects->layout;
    for (uint32_t steps = 0; *unit > 0 && steps < MAX_SEARCHED_UNITS; steps++) {
        uint8_t word[2];
        uint64_t distance = 0;
        if (!read_unit(self, --*unit, word, error))
            return false;
        if (layout->opcode_flows[word[0]] != PYU_FLOW_SETUP)
            continue;
        if (!read_argument(self, *unit, &distance, error))
            return false;
        if (*unit + 1 + distance * (uint64_t)layout->lasti_scale / 2 == handler)
            return true;
    }
    return pyu_fail_corrupt(error, "the code object", self->at->code->address,
                            "does not set up a block of its frame");
}

static bool follow_block_stack(const search *self, const uint8_t *frame, uint32_t unit,
                               pyu_error *error) {
    const pyu_layout *layout = self->objects->layout;
    struct {
        int32_t type, handler, depth;
    } block;
    uint64_t count =
        pyu_min((uint32_t)pyu_load_int(frame, layout->frame_block_count), MAX_OLD_BLOCKS);
    for (unit++; count-- > 0;) {
        memcpy(&block, frame + layout->frame_blocks + count * sizeof block, sizeof block);
        if (block.handler < 0) /* an exception is being handled */
            continue;
        uint32_t handler = (uint32_t)block.handler * (uint32_t)layout->lasti_scale / 2;
        bool is_with = false;
        if (!is_with_handler(self, handler, &is_with, error) ||
            (is_with && (!find_setup(self, handler, &unit, error) ||
                         !add_block(self, (uint32_t)block.depth, unit, error))))
            return false;
    }
    return true;
}

bool pyu_find_with_blocks(pyu_code_cache *codes, uint64_t frame, pyu_with_blocks *blocks,
                          pyu_error *error) {
    pyu_object_reader *objects = codes->objects;
    const pyu_layout *layout = objects->layout;
    pyu_frame_code at;
    blocks->count = blocks->depth = 0;
    if (!pyu_read_frame_code(codes, frame, &at, error))
        return false;
    if (at.unit < 0)
        return true;
    search self = {objects, &at, blocks};
    if (pyu_has(layout->frame_blocks))
        return follow_block_stack(&self, at.copy, (uint32_t)at.unit, error);
    pyu_bytes table = {0};
    bool ok =
        pyu_read_code_table(objects, at.code->address, layout->code_handlers, &table, error) &&
        follow_handlers(&self, &table, (uint32_t)at.unit, error);
    free(table.items);
    return ok;
}
