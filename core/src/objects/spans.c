#include "objects/spans.h"

#include "objects/lines.h"

typedef struct cursor {
    const uint8_t *at, *end;
} cursor;

static int32_t next_byte(cursor *in) {
    return in->at < in->end ? *in->at++ : 0;
}

/* Five bytes hold any real line or column, and keep the sums within 32 bits. */
static int32_t next_varint(cursor *in) {
    int32_t value = 0;
    int32_t byte = PYU_VARINT_MORE;
    for (unsigned shift = 0; shift < 30 && (byte & PYU_VARINT_MORE); shift += 6) {
        byte = next_byte(in);
        value |= (byte & (PYU_VARINT_MORE - 1)) << shift;
    }
    return value;
}

/* Moves `line` on. The span's `end_line` is relative to it. */
static pyu_source_span decode_entry(cursor in, int64_t *line) {
    int32_t form = next_byte(&in) >> 3 & 15;
    pyu_source_span span = {.column = -1, .end_column = -1};
    if (form < PYU_ONE_LINE_FORM) {
        int32_t packed = next_byte(&in);
        span.column = form << 3 | (packed >> 4 & 7);
        span.end_column = span.column + (packed & 15);
    } else if (form < PYU_NO_COLUMNS_FORM) {
        *line += form - PYU_ONE_LINE_FORM;
        span.column = next_byte(&in);
        span.end_column = next_byte(&in);
    } else if (form != PYU_NO_LOCATION_FORM) {
        int32_t step = next_varint(&in);
        *line += step & 1 ? -(step >> 1) : step >> 1;
        if (form == PYU_LONG_FORM) {
            span.end_line = next_varint(&in);
            span.column = next_varint(&in) - 1;
            span.end_column = next_varint(&in) - 1;
        }
    }
    return span;
}

bool pyu_spans_decode(const uint8_t *table, size_t size, int32_t first_line, int32_t line,
                      pyu_spans *spans) {
    int64_t current = first_line;
    for (size_t at = 0; at < size; at++) {
        if (at > 0 && !(table[at] & PYU_ENTRY_START))
            continue;
        pyu_source_span span = decode_entry((cursor){table + at, table + size}, &current);
        if (current != line || span.column < 0 || span.end_column < 0)
            continue;
        span.end_line = line > INT32_MAX - span.end_line ? INT32_MAX : line + span.end_line;
        if (!PYU_PUSH(*spans, span))
            return false;
    }
    return true;
}
