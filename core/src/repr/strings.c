/* str, bytes and bytearray. */
#include "base/utf8.h"
#include "objects/str.h"
#include "repr/calls.h"

enum { MAX_CODE_POINT = 0x10ffff, DELETE = 0x7f };

/* Each run lasts until the next. Python prints more characters as Unicode assigns them. */
static const struct run {
    uint32_t start : 24;
    uint32_t since_level : 8; /* 0 for never */
} printable_runs[] = {
#include "repr/printable.inc"
};

static bool is_printable(const pyu_layout *layout, uint32_t point) {
    size_t low = 0;
    for (size_t high = PYU_COUNT_OF(printable_runs); high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(printable_runs[middle].start <= point ? &low : &high) = middle;
    }
    uint32_t since = printable_runs[low].since_level;
    return since && since <= (uint32_t)layout->printable_level;
}

static bool put_escape(pyu_printer *printer, uint32_t point) {
    if (point == '\t' || point == '\n' || point == '\r')
        return pyu_put(printer, point == '\t' ? "\\t" : point == '\n' ? "\\n" : "\\r");
    if (point <= UINT8_MAX)
        return pyu_put_format(printer, "\\x%02" PRIx32, point);
    return point <= UINT16_MAX ? pyu_put_format(printer, "\\u%04" PRIx32, point)
                               : pyu_put_format(printer, "\\U%08" PRIx32, point);
}

static bool put_cut(pyu_printer *printer, uint64_t shown, uint64_t length, const char *unit) {
    return shown == length || pyu_put_format(printer, "...<%" PRIu64 " %s>", length, unit);
}

static uint32_t point_at(const uint8_t *data, size_t width, size_t index) {
    uint32_t point = 0;
    memcpy(&point, data + index * width, width);
    return point;
}

/* `data` has the first `count` of `length` characters. */
static bool put_points(pyu_printer *printer, const uint8_t *data, size_t width, size_t count,
                       uint64_t length, pyu_kind kind) {
    bool is_text = kind == PYU_KIND_STR;
    bool has_single = false;
    bool has_double = false;
    for (size_t i = 0; i < count; i++) {
        uint32_t point = point_at(data, width, i);
        if (point > MAX_CODE_POINT)
            return pyu_fail_damaged(&printer->error, 0);
        has_single |= point == '\'';
        has_double |= point == '"';
    }
    const char *quote = has_single && !has_double ? "\"" : "'";
    bool always = kind == PYU_KIND_BYTEARRAY && printer->layout->bytearray_escapes_apostrophes;
    uint32_t escaped = always ? '\'' : (uint32_t)*quote;
    bool ok = pyu_put(printer, is_text ? "" : "b") && pyu_put(printer, quote);
    for (size_t i = 0; ok && i < count; i++) {
        uint32_t point = point_at(data, width, i);
        if (point >= ' ' && point < DELETE) {
            const char text[] = {'\\', (char)point, 0};
            ok = pyu_put(printer, point == escaped || point == '\\' ? text : text + 1);
        } else if (is_text && is_printable(printer->layout, point)) {
            uint8_t text[PYU_MAX_UTF8_BYTES + 1] = {0};
            pyu_encode_utf8(point, text);
            ok = pyu_put(printer, (const char *)text);
        } else {
            ok = put_escape(printer, point);
        }
    }
    return ok && pyu_put(printer, quote) &&
           put_cut(printer, count, length, is_text ? "characters" : "bytes");
}

static size_t count_shown(const pyu_printer *printer, uint64_t length) {
    size_t room = printer->in_full ? printer->end - pyu_min(printer->out->count, printer->end) : 0;
    return pyu_min(length, pyu_max(room, PYU_TEXT_CHARACTERS));
}

bool pyu_put_points(pyu_printer *printer, const uint32_t *points, uint64_t length) {
    return put_points(printer, (const uint8_t *)points, sizeof *points,
                      count_shown(printer, length), length, PYU_KIND_STR);
}

bool pyu_put_quoted(pyu_printer *printer, const pyu_str *str, pyu_kind kind) {
    size_t count = count_shown(printer, str->length);
    size_t size = count * str->width;
    if (!pyu_probe(&printer->objects->reader, str->data, size, "the string", &printer->error))
        return false;
    uint8_t *copy = malloc(size + 1);
    bool ok = copy ? pyu_peek(printer, str->data, copy, size) &&
                         put_points(printer, copy, str->width, count, str->length, kind)
                   : PYU_FAIL_MEMORY(&printer->error);
    free(copy);
    return ok;
}

bool pyu_put_str(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    (void)class;
    pyu_str str;
    return pyu_locate_str(printer->objects, object, &str, "the string", &printer->error) &&
           pyu_put_quoted(printer, &str, PYU_KIND_STR);
}

bool pyu_put_bare_str(pyu_printer *printer, uint64_t object, uint64_t most_characters) {
    pyu_str str;
    if (!pyu_locate_str(printer->objects, object, &str, "the string", &printer->error))
        return false;
    uint64_t count = pyu_min(str.length, most_characters);
    return pyu_read_str(printer->objects, &str, count, printer->out, "the string",
                        &printer->error) &&
           put_cut(printer, count, str.length, "characters");
}

static bool put_binary(pyu_printer *printer, uint64_t object, uint64_t data, pyu_kind kind) {
    pyu_str str = {.data = data, .width = 1};
    return pyu_peek_field(printer, object, printer->layout->var_length, &str.length) &&
           (str.length >> 48 == 0 || pyu_fail_damaged(&printer->error, object)) &&
           pyu_put_quoted(printer, &str, kind);
}

bool pyu_put_bytes(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    return put_binary(printer, object, object + (uint64_t)printer->layout->bytes_data, class->kind);
}

bool pyu_put_bytearray(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    uint64_t data = 0;
    return pyu_peek_field(printer, object, printer->layout->bytearray_data, &data) &&
           pyu_put_short_type_name(printer, class->type.address) && pyu_put(printer, "(") &&
           put_binary(printer, object, data, class->kind) && pyu_close_call(printer, object, class);
}
