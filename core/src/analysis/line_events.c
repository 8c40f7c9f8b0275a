/* When sys.settrace would report a line, and at which instructions it can. */
#include "analysis/bytecode.h"

int32_t pyu_bytecode_line(const pyu_bytecode *bytecode, int32_t unit) {
    return (uint32_t)unit < bytecode->code.units ? bytecode->units[unit].line : PYU_NO_LINE;
}

int32_t pyu_bytecode_next_line(const pyu_bytecode *bytecode, int32_t line) {
    int32_t nearest = PYU_NO_LINE;
    for (uint32_t unit = 0; unit < bytecode->code.units; unit++) {
        const pyu_instruction *at = &bytecode->units[unit];
        if (at->is_reached && at->line >= line && (nearest == PYU_NO_LINE || at->line < nearest))
            nearest = at->line;
    }
    return nearest;
}

/* 3.9 reports even a handler in the middle of a line, unless the exception came from the first
 * instruction of a line, or from the code's first line. */
static bool reports_handler(const pyu_bytecode *bytecode, const pyu_instruction *from,
                            const pyu_instruction *to) {
    return bytecode->layout.handlers_start_lines && from->handler == to->start &&
           !from->starts_range && bytecode->second_range && from->start > bytecode->second_range;
}

bool pyu_bytecode_starts_line(const pyu_bytecode *bytecode, int32_t previous, int32_t unit) {
    if (pyu_bytecode_line(bytecode, unit) == PYU_NO_LINE ||
        bytecode->units[unit].start != (uint32_t)unit)
        return false;
    const pyu_instruction *to = &bytecode->units[unit];
    const pyu_instruction *from =
        (uint32_t)previous < bytecode->code.units ? &bytecode->units[previous] : NULL;
    bool goes_back = from && from->start > to->start;
    if (from && from->start == to->start) /* seen twice, unless it is a loop of one instruction */
        return to->flow == PYU_FLOW_JUMP_BACK && to->target == to->start;
    if (bytecode->layout.line_rule == PYU_RULE_RANGE_START)
        return to->starts_range || goes_back || (from && reports_handler(bytecode, from, to));
    if (bytecode->layout.line_rule == PYU_RULE_CHANGE)
        return !from || goes_back || from->line != to->line;

    if (to->start <= bytecode->code.first_traceable || to->flow == PYU_FLOW_RESUME)
        return false;
    bool is_new = !from || from->start <= bytecode->code.first_traceable || from->line != to->line;
    if (bytecode->layout.line_rule == PYU_RULE_RESUME)
        return is_new || (goes_back && from->flow != PYU_FLOW_QUIET_JUMP_BACK);
    if (!is_new && goes_back)
        return from->flow == PYU_FLOW_JUMP_BACK;
    return to->flow != PYU_FLOW_QUIET &&
           (is_new || (from->flow == PYU_FLOW_RESUME && to->is_target));
}

int32_t pyu_bytecode_find_previous(const pyu_bytecode *bytecode, int32_t stored, int32_t unit) {
    enum { MOST_VISITED = 8 }; /* nearest first; a fused pair puts the frame two behind */
    if ((uint32_t)stored >= bytecode->code.units || stored == unit)
        return stored;
    uint32_t queue[MOST_VISITED] = {bytecode->units[stored].start};
    for (size_t at = 0, count = 1; at < count; at++) {
        pyu_edge edges[PYU_MAX_EDGES];
        size_t edge_count = pyu_edges_of(bytecode, queue[at], edges);
        for (size_t i = 0; i < edge_count; i++) {
            if (edges[i].to == (uint32_t)unit && (at == 0 || !edges[i].is_exception))
                return (int32_t)queue[at];
            if (!edges[i].is_exception && count < MOST_VISITED)
                queue[count++] = edges[i].to;
        }
    }
    return stored;
}

/* How control can arrive at a unit. */
enum { WITH_EVENT = 1, SILENT_FALL = 2, SILENT_JUMP = 4 };

static void mark_arrivals(const pyu_bytecode *bytecode, uint8_t *arrivals) {
    arrivals[0] = pyu_bytecode_starts_line(bytecode, -1, 0) ? WITH_EVENT : 0;
    for (uint32_t unit = 0; unit < bytecode->code.units; unit++) {
        const pyu_instruction *at = &bytecode->units[unit];
        pyu_edge edges[PYU_MAX_EDGES];
        for (size_t i = at->is_reached ? pyu_edges_of(bytecode, unit, edges) : 0; i-- > 0;) {
            /* RERAISE puts an earlier position back, which may be on any line. */
            bool is_lost = edges[i].is_exception && at->flow == PYU_FLOW_END;
            int32_t from = is_lost ? -1 : (int32_t)edges[i].from;
            /* A paused generator may name the RESUME after its yield, as throw() comes in. */
            if (edges[i].is_exception && !bytecode->layout.instruction_lags &&
                at->next < bytecode->code.units &&
                bytecode->units[at->next].flow == PYU_FLOW_RESUME)
                from = (int32_t)at->next;
            if (pyu_bytecode_starts_line(bytecode, from, (int32_t)edges[i].to))
                arrivals[edges[i].to] |= WITH_EVENT;
            else if (!edges[i].is_exception)
                arrivals[edges[i].to] |= edges[i].to == at->next ? SILENT_FALL : SILENT_JUMP;
        }
    }
}

/* The head of a `for` loop is the usual case: it is passed once in silence, straight after the
 * entry that starts its line. */
static int32_t silent_source(const pyu_bytecode *bytecode, const uint8_t *arrivals, uint32_t unit) {
    if (arrivals[unit] == WITH_EVENT)
        return PYU_NEVER_SILENT;
    if (arrivals[unit] & SILENT_JUMP)
        return PYU_MAY_BE_SILENT;
    do {
        unit = bytecode->units[unit - 1].start;
        const pyu_instruction *at = &bytecode->units[unit];
        if (at->target != PYU_NONE && at->flow != PYU_FLOW_SETUP)
            return PYU_MAY_BE_SILENT;
    } while (arrivals[unit] == SILENT_FALL);
    return arrivals[unit] == WITH_EVENT ? (int32_t)unit : PYU_MAY_BE_SILENT;
}

bool pyu_bytecode_find_entries(pyu_bytecode *bytecode, int32_t line, const pyu_line_entry **entries,
                               size_t *count, pyu_error *error) {
    uint8_t *arrivals = calloc(bytecode->code.units, 1);
    bool ok = arrivals != NULL;
    bytecode->entries.count = 0;
    if (ok)
        mark_arrivals(bytecode, arrivals);
    for (uint32_t unit = 0; ok && unit < bytecode->code.units; unit++) {
        const pyu_instruction *at = &bytecode->units[unit];
        if (!(arrivals[unit] & WITH_EVENT) || (line != PYU_NO_LINE && at->line != line))
            continue;
        pyu_line_entry entry = {(int32_t)unit,
                                at->is_target ? PYU_MAY_BE_SILENT : PYU_NEVER_SILENT};
        if (line != PYU_NO_LINE)
            entry.silent_after = silent_source(bytecode, arrivals, unit);
        ok = PYU_PUSH(bytecode->entries, entry);
        if (line == PYU_NO_LINE)
            break;
    }
    free(arrivals);
    *entries = bytecode->entries.items;
    *count = bytecode->entries.count;
    return ok || PYU_FAIL_MEMORY(error);
}
