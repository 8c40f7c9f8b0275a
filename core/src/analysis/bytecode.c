#include "analysis/bytecode.h"

#include "discovery/runtime.h"

enum { MAX_UNITS = 1 << 21, MAX_TABLE = 1 << 24, HANDLER_NUMBERS = 4 };
static const char WHAT[] = "the bytecode";

bool pyu_read_code_table(pyu_object_reader *objects, uint64_t code, int32_t field, pyu_bytes *table,
                         pyu_error *error) {
    uint64_t data = 0;
    uint64_t size = 0;
    if (!pyu_read_member(objects, code, field, &data, error) ||
        !pyu_locate_bytes(objects, data, &data, &size, WHAT, error))
        return false;
    if (size > MAX_TABLE)
        return pyu_fail_corrupt(error, WHAT, code, "has a table of over 16 MiB");
    if (!PYU_RESERVE(*table, size + 1))
        return PYU_FAIL_MEMORY(error);
    table->count = size;
    return pyu_read(&objects->reader, data, table->items, size, WHAT, error);
}

/* sys.monitoring replaces opcodes, and keeps the originals in two arrays. That for lines has two
 * bytes an entry, or in later patch releases starts with its entries' size. Unit 0 is never
 * replaced, so the first byte tells which. */
bool pyu_restore_opcode(pyu_object_reader *objects, uint64_t code, uint32_t unit, uint8_t *opcode,
                        pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    uint64_t monitoring = 0;
    uint64_t array = 0;
    uint8_t size = 0;
    if (!pyu_read_member(objects, code, layout->code_monitoring, &monitoring, error))
        return false;
    if (layout->opcode_flows[*opcode] == PYU_FLOW_HIDDEN_LINE &&
        (!pyu_read_member(objects, monitoring, layout->monitoring_lines, &array, error) ||
         !pyu_read_part(objects, array, &size, 1, error) ||
         !pyu_read_part(objects, array + (size ? 1 + (uint64_t)size * unit : 2 * (uint64_t)unit),
                        opcode, 1, error)))
        return false;
    return layout->opcode_flows[*opcode] != PYU_FLOW_HIDDEN ||
           (pyu_read_member(objects, monitoring, layout->monitoring_opcodes, &array, error) &&
            pyu_read_part(objects, array + unit, opcode, 1, error));
}

static uint32_t target_of(const pyu_bytecode *self, const pyu_instruction *at, uint32_t argument) {
    int64_t distance = self->layout.line_rule == PYU_RULE_RANGE_START ? argument / 2 : argument;
    int64_t target = -1;
    if (strchr("aA", at->flow))
        target = distance;
    else if (strchr("bjsfi", at->flow))
        target = at->next + distance;
    else if (strchr("BJN", at->flow))
        target = at->next - distance;
    return target >= 0 && target < self->code.units ? (uint32_t)target : PYU_NONE;
}

static bool decode(pyu_object_reader *objects, pyu_bytecode *self, const uint8_t *words,
                   pyu_error *error) {
    const pyu_layout *layout = &self->layout;
    uint32_t argument = 0;
    for (uint32_t unit = 0; unit < self->code.units;) {
        uint8_t opcode = words[2 * (size_t)unit];
        if (strchr("lh", layout->opcode_flows[opcode]) &&
            !pyu_restore_opcode(objects, self->code.address, unit, &opcode, error))
            return false;
        char flow = layout->opcode_flows[opcode];
        if (strchr("lhu", flow))
            return PYU_FAIL(error, PYU_UNSUPPORTED, self->code.address,
                            "the JIT has compiled this code, or its opcode %u is unknown", opcode);
        uint32_t caches =
            layout->opcode_caches ? (uint32_t)(layout->opcode_caches[opcode] - '0') : 0;
        pyu_instruction decoded = {
            .start = unit,
            .next = (uint32_t)pyu_min(unit + 1 + caches, self->code.units),
            .handler = PYU_NONE,
            .block = PYU_NONE,
            .line = pyu_lines_find(&self->code.lines, unit),
            .flow = flow,
        };
        argument |= words[2 * (size_t)unit + 1];
        decoded.opcode = opcode;
        decoded.argument = argument;
        decoded.target = target_of(self, &decoded, argument);
        argument = flow == PYU_FLOW_PREFIX ? argument << 8 : 0;
        while (unit < decoded.next)
            self->units[unit++] = decoded;
    }
    return true;
}

static void mark_ranges(pyu_bytecode *self, const pyu_bytes *lnotab) {
    uint64_t offset = 0;
    self->units[0].starts_range = true;
    for (size_t at = 0; at + 1 < lnotab->count; at += 2) {
        offset += lnotab->items[at];
        if (!lnotab->items[at + 1] || offset / 2 >= self->code.units)
            continue;
        self->units[offset / 2].starts_range = true;
        self->second_range = self->second_range ? self->second_range : (uint32_t)(offset / 2);
    }
}

/* An entry is a start, a length, a handler and a depth. Each has six bits a byte, high bits first.
 */
bool pyu_next_handler(const pyu_bytes *table, size_t *at, pyu_handler *handler) {
    uint32_t numbers[HANDLER_NUMBERS] = {0};
    for (size_t count = 0; count < HANDLER_NUMBERS;) {
        if (*at >= table->count)
            return false;
        uint8_t byte = table->items[(*at)++];
        numbers[count] = numbers[count] << 6 | (byte & (PYU_VARINT_MORE - 1));
        count += !(byte & PYU_VARINT_MORE);
    }
    *handler =
        (pyu_handler){numbers[0], (uint64_t)numbers[0] + numbers[1], numbers[2], numbers[3] >> 1};
    return true;
}

/* Entries ascend, which also bounds the work. */
static void mark_handlers(pyu_bytecode *self, const pyu_bytes *table) {
    uint64_t unit = 0;
    pyu_handler handler;
    for (size_t at = 0; pyu_next_handler(table, &at, &handler);) {
        uint64_t end = pyu_min(handler.end, self->code.units);
        for (unit = pyu_max(unit, handler.start); unit < end && handler.target < self->code.units;
             unit++)
            self->units[unit].handler = handler.target;
    }
}

size_t pyu_edges_of(const pyu_bytecode *bytecode, uint32_t unit, pyu_edge edges[PYU_MAX_EDGES]) {
    const pyu_instruction *at = &bytecode->units[unit];
    size_t count = 0;
    bool jumps = at->target != PYU_NONE && at->flow != PYU_FLOW_SETUP;
    if (at->next < bytecode->code.units && !strchr("AjJNx", at->flow)) /* a finally block returns */
        edges[count++] = (pyu_edge){jumps && at->flow == PYU_FLOW_CALL_FINALLY ? at->target : unit,
                                    at->next, false};
    if (jumps)
        edges[count++] = (pyu_edge){unit, at->target, false};
    uint32_t past_end = at->target + (uint32_t)bytecode->layout.loop_end_skip;
    if (jumps && at->flow == PYU_FLOW_LOOP && past_end < bytecode->code.units)
        edges[count++] = (pyu_edge){unit, past_end, false};
    if (at->handler != PYU_NONE)
        edges[count++] = (pyu_edge){unit, at->handler, true};
    return count;
}

/* To 3.10 handlers are on a stack, which is the same on every way to an instruction. */
static uint32_t block_after(const pyu_bytecode *self, uint32_t unit, bool is_exception) {
    const pyu_instruction *at = &self->units[unit];
    if (is_exception || at->flow == PYU_FLOW_POP_BLOCK)
        return at->block == PYU_NONE ? PYU_NONE : self->units[at->block].block;
    return at->flow == PYU_FLOW_SETUP ? unit : at->block;
}

static bool follow_edges(pyu_bytecode *self, pyu_error *error) {
    uint32_t *pending = calloc(self->code.units, sizeof *pending);
    if (!pending)
        return PYU_FAIL_MEMORY(error);
    self->units[0].is_reached = true;
    for (size_t count = 1; count > 0;) {
        uint32_t unit = pending[--count];
        pyu_edge edges[PYU_MAX_EDGES];
        for (size_t i = pyu_edges_of(self, unit, edges); i-- > 0;) {
            pyu_instruction *to = &self->units[edges[i].to];
            to->is_target |= edges[i].is_exception || edges[i].to != self->units[unit].next;
            if (to->is_reached)
                continue;
            to->is_reached = true;
            to->block = block_after(self, unit, edges[i].is_exception);
            if (to->block != PYU_NONE)
                to->handler = self->units[to->block].target;
            pending[count++] = edges[i].to;
        }
    }
    free(pending);
    return true;
}

static bool load(pyu_object_reader *objects, pyu_bytecode *self, pyu_bytes *buffer,
                 pyu_error *error) {
    const pyu_layout *layout = &self->layout;
    const pyu_code *code = &self->code;
    if (code->units == 0 || code->units > MAX_UNITS)
        return PYU_FAIL(error, PYU_LIMIT, code->address,
                        "the bytecode is empty, or past the limit of 4 MiB");
    self->info = (pyu_bytecode_info){
        .gate = code->address + (uint64_t)layout->code_gate,
        .unit_count = code->units,
        .is_copied = pyu_has(layout->code_tlbc),
        .stores_before_fetch = pyu_has(layout->frame_lasti),
    };
    size_t size = 2 * (size_t)code->units;
    self->units = calloc(code->units, sizeof *self->units);
    if (!self->units || !PYU_RESERVE(*buffer, size) || !buffer->items)
        return PYU_FAIL_MEMORY(error);
    if (!pyu_code_bytecode(objects, code, 0, &self->info.start, error) ||
        !pyu_read(&objects->reader, self->info.start, buffer->items, size, WHAT, error) ||
        !decode(objects, self, buffer->items, error))
        return false;
    if (layout->line_rule == PYU_RULE_RANGE_START) {
        if (!pyu_read_code_table(objects, code->address, layout->code_lines, buffer, error))
            return false;
        mark_ranges(self, buffer);
    } else if (pyu_has(layout->code_handlers)) {
        if (!pyu_read_code_table(objects, code->address, layout->code_handlers, buffer, error))
            return false;
        mark_handlers(self, buffer);
    }
    return follow_edges(self, error);
}

bool pyu_bytecode_read(pyu_object_reader *objects, uint64_t code, pyu_bytecode **bytecode,
                       pyu_error *error) {
    *bytecode = NULL;
    pyu_bytecode *self = calloc(1, sizeof *self);
    if (!self)
        return PYU_FAIL_MEMORY(error);
    self->layout = *objects->layout;
    pyu_interner names = {0};
    pyu_bytes buffer = {0};
    if (pyu_code_load(objects, &names, code, &self->code, error) &&
        load(objects, self, &buffer, error))
        *bytecode = self;
    else
        pyu_bytecode_destroy(self);
    free(buffer.items);
    pyu_interner_free(&names);
    return *bytecode != NULL;
}

bool pyu_bytecode_open(const pyu_runtime *runtime, uint64_t code, pyu_bytecode **bytecode,
                       pyu_error *error) {
    pyu_object_reader objects = pyu_object_reader_open(&runtime->target, &runtime->layout);
    bool ok = pyu_bytecode_read(&objects, code, bytecode, error);
    pyu_object_reader_free(&objects);
    return ok;
}

void pyu_bytecode_destroy(pyu_bytecode *bytecode) {
    if (!bytecode)
        return;
    pyu_code_free(&bytecode->code);
    free(bytecode->units);
    free(bytecode->entries.items);
    free(bytecode);
}

const pyu_bytecode_info *pyu_bytecode_describe(const pyu_bytecode *bytecode) {
    return &bytecode->info;
}

bool pyu_bytecode_is_current(const pyu_bytecode *bytecode, const pyu_runtime *runtime) {
    const pyu_code *code = &bytecode->code;
    uint8_t buffers[PYU_HASHED_RANGES][PYU_MAX_HASHED_SIZE];
    pyu_range copies[PYU_HASHED_RANGES] = {0};
    for (uint32_t i = 0; i < code->hashed_count; i++)
        copies[i] = (pyu_range){code->hashed[i].address, code->hashed[i].size, buffers[i]};
    pyu_memory_reader reader = pyu_memory_reader_open(&runtime->target, true);
    return pyu_read_ranges(&reader, copies, code->hashed_count) == code->hashed_count &&
           pyu_code_is_same(&bytecode->layout, code, copies);
}
