#include "objects/lines.h"

enum { RANGE_WITHOUT_LINE = -128 };

static bool add_run(pyu_lines *lines, uint64_t end, int64_t line) {
    pyu_line_run run = {(uint32_t)pyu_min(end, UINT32_MAX),
                        line >= 0 && line <= INT32_MAX ? (int32_t)line : PYU_NO_LINE};
    if (lines->count && lines->items[lines->count - 1].line == run.line) {
        lines->items[lines->count - 1] = run;
        return true;
    }
    return PYU_PUSH(*lines, run);
}

static bool decode_lnotab(const uint8_t *table, size_t size, int64_t line, pyu_lines *lines) {
    uint64_t offset = 0;
    for (size_t at = 0; at + 1 < size; at += 2) {
        offset += table[at];
        /* A long step is split at 255, an odd offset, so round up. */
        if (table[at] && !add_run(lines, (offset + 1) / 2, line))
            return false;
        line += (int8_t)table[at + 1];
    }
    return add_run(lines, UINT32_MAX, line);
}

static bool decode_ranges(const uint8_t *table, size_t size, int64_t line, pyu_lines *lines) {
    uint64_t offset = 0;
    for (size_t at = 0; at + 1 < size; at += 2) {
        bool has_line = (int8_t)table[at + 1] != RANGE_WITHOUT_LINE;
        line += has_line ? (int8_t)table[at + 1] : 0;
        offset += table[at];
        if (table[at] && !add_run(lines, offset / 2, has_line ? line : -1))
            return false;
    }
    return true;
}

/* Six bits a byte, low bits first; the lowest bit of all is the sign. False if it has no end. */
static bool add_signed_varint(const uint8_t *at, const uint8_t *end, int64_t *sum) {
    uint64_t value = 0;
    for (unsigned shift = 0; at < end && shift < 36; shift += 6) {
        value |= (uint64_t)(*at & (PYU_VARINT_MORE - 1)) << shift;
        if (!(*at++ & PYU_VARINT_MORE)) {
            *sum += value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
            return true;
        }
    }
    return false;
}

static bool decode_locations(const uint8_t *table, size_t size, int64_t line, pyu_lines *lines) {
    uint64_t unit = 0;
    for (size_t at = 0; at < size; at++) {
        if (at > 0 && !(table[at] & PYU_ENTRY_START))
            continue;
        int form = table[at] >> 3 & 15;
        if ((form == PYU_NO_COLUMNS_FORM || form == PYU_LONG_FORM) &&
            !add_signed_varint(table + at + 1, table + size, &line))
            break;
        if (form >= PYU_ONE_LINE_FORM && form < PYU_NO_COLUMNS_FORM)
            line += form - PYU_ONE_LINE_FORM;
        unit += (table[at] & 7U) + 1;
        if (!add_run(lines, unit, form == PYU_NO_LOCATION_FORM ? -1 : line))
            return false;
    }
    return true;
}

bool pyu_lines_decode(pyu_line_format format, const uint8_t *table, size_t size, int32_t first_line,
                      pyu_lines *lines) {
    lines->count = 0;
    if (format == PYU_LINES_LNOTAB)
        return decode_lnotab(table, size, first_line, lines);
    if (format == PYU_LINES_RANGES)
        return decode_ranges(table, size, first_line, lines);
    return decode_locations(table, size, first_line, lines);
}

int32_t pyu_lines_find(const pyu_lines *lines, uint32_t unit) {
    size_t low = 0;
    size_t high = lines->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (lines->items[middle].end <= unit)
            low = middle + 1;
        else
            high = middle;
    }
    return low < lines->count ? lines->items[low].line : PYU_NO_LINE;
}
