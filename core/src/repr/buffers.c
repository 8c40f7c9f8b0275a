/* array and memoryview, whose items are C values. */
#include "repr/calls.h"

#include <math.h>

enum { MAX_LOG2_ITEMS = 48, MAX_DIMENSIONS = 64, VIEW_RELEASED = 1 };

typedef struct packed {
    const char *format; /* as for the struct module, in native order and size */
    uint64_t data, count, size, stride;
} packed;

static bool is_one_of(const packed *items, const char *codes) {
    return items->format[0] && !items->format[1] && strchr(codes, items->format[0]);
}

static bool is_complex(const packed *items) {
    return strcmp(items->format, items->size == 8 ? "Zf" : "Zd") == 0;
}

static bool holds_numbers(const packed *items) {
    static const char *const codes[] = {[1] = "bB?", [2] = "hHe", [4] = "iIf", [8] = "lLqQnNd"};
    return ((items->size == 8 || items->size == 16) && is_complex(items)) ||
           (items->size < PYU_COUNT_OF(codes) && codes[items->size] &&
            is_one_of(items, codes[items->size]));
}

static double load_real(const uint8_t *copy, uint64_t size) {
    double wide = 0;
    float narrow = 0;
    if (size == sizeof wide)
        return memcpy(&wide, copy, sizeof wide), wide;
    if (size == sizeof narrow)
        return memcpy(&narrow, copy, sizeof narrow), narrow;
    int exponent = copy[1] >> 2 & 31; /* IEEE 754 binary16 */
    int fraction = (copy[1] & 3) << 8 | copy[0];
    if (exponent == 31)
        wide = fraction ? NAN : INFINITY;
    else
        wide = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    return copy[1] >> 7 ? -wide : wide;
}

static bool put_number(pyu_printer *printer, const packed *items, uint64_t index) {
    uint8_t copy[16] = {0};
    if (!pyu_peek(printer, items->data + index * items->stride, copy, items->size))
        return false;
    uint64_t bits = pyu_load_word(copy, 0);
    uint64_t half = items->size / 2;
    if (is_complex(items))
        return pyu_put_complex_parts(printer, load_real(copy, half), load_real(copy + half, half));
    if (is_one_of(items, "efd"))
        return pyu_put_double(printer, load_real(copy, items->size), "", ".0");
    if (is_one_of(items, "?"))
        return pyu_put(printer, bits ? "True" : "False");
    if (is_one_of(items, "BHILQN"))
        return pyu_put_format(printer, "%" PRIu64, bits);
    uint64_t sign = UINT64_C(1) << (8 * items->size - 1);
    return pyu_put_format(printer, "%" PRId64, (int64_t)((bits ^ sign) - sign));
}

static bool put_numbers(pyu_printer *printer, const packed *items) {
    uint64_t shown = 0;
    bool ok = pyu_put(printer, "[");
    for (; ok && shown < items->count && !pyu_is_full(printer); shown++)
        ok = pyu_put(printer, shown ? ", " : "") && put_number(printer, items, shown);
    return ok && pyu_put_rest(printer, shown, items->count) && pyu_put(printer, "]");
}

bool pyu_put_array(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    struct {
        uint64_t count, data, capacity, description;
    } body;
    struct {
        char code[4]; /* one character and padding, or from 3.15 up to two and a terminator */
        uint32_t size;
    } description;
    if (!pyu_peek_body(printer, object, &body, sizeof body) ||
        !pyu_peek(printer, body.description, &description, sizeof description))
        return false;
    description.code[2] = 0;
    packed items = {description.code, body.data, body.count, description.size, description.size};
    pyu_str text = {.data = body.data, .length = body.count, .width = 4};
    bool is_text = is_one_of(&items, "uw") && items.size == text.width;
    return pyu_expect(printer, object,
                      body.count <= body.capacity && body.count >> MAX_LOG2_ITEMS == 0 &&
                          (is_text || holds_numbers(&items))) &&
           pyu_open_call(printer, class, "array") &&
           pyu_put_format(printer, "'%s'", items.format) &&
           (!items.count ||
            (pyu_put_comma(printer) && (is_text ? pyu_put_quoted(printer, &text, PYU_KIND_STR)
                                                : put_numbers(printer, &items)))) &&
           pyu_close_call(printer, object, class);
}

/* PyMemoryViewObject, which ends in a Py_buffer. */
typedef struct view {
    uint64_t size, manager, hash;
    uint32_t flags;
    uint64_t exports, data, exporter, length, item_size;
    uint32_t is_read_only, dimensions;
    uint64_t format, shape, strides, suboffsets;
} view;

static bool put_shape(pyu_printer *printer, const view *body) {
    packed shape = {"n", body->shape, body->dimensions, 8, 8};
    bool ok = pyu_put(printer, " shape=(");
    for (uint64_t i = 0; ok && i < shape.count; i++)
        ok = pyu_put(printer, i ? ", " : "") && put_number(printer, &shape, i);
    return ok && pyu_put(printer, shape.count == 1 ? ",)" : ")");
}

static bool put_view_items(pyu_printer *printer, uint64_t object, const view *body) {
    pyu_c_name format;
    if (!pyu_read_c_name(printer->objects, body->format, &format, &printer->error))
        return false;
    packed items = {.format = format.text, .data = body->data, .size = body->item_size};
    if (!pyu_expect(printer, object,
                    body->dimensions == 1 && !body->suboffsets && holds_numbers(&items)) ||
        !pyu_peek_field(printer, body->shape, 0, &items.count) ||
        !pyu_peek_field(printer, body->strides, 0, &items.stride) ||
        !pyu_expect(printer, object, items.count == body->length / items.size))
        return false;
    pyu_str bytes = {.data = items.data, .length = items.count, .width = 1};
    return is_one_of(&items, "B") && items.stride == 1
               ? pyu_put_quoted(printer, &bytes, PYU_KIND_BYTES)
               : put_numbers(printer, &items);
}

/* repr gives only the address. */
bool pyu_put_memory_view(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    (void)class;
    view body;
    if (!pyu_peek_body(printer, object, &body, sizeof body))
        return false;
    if (body.flags & VIEW_RELEASED)
        return pyu_put_format(printer, "<released memory at 0x%" PRIx64 ">", object);
    if (!pyu_expect(printer, object,
                    body.dimensions <= MAX_DIMENSIONS &&
                        body.size == 3 * (uint64_t)body.dimensions) ||
        !pyu_put_format(printer, "<memory at 0x%" PRIx64, object) || !put_shape(printer, &body) ||
        !pyu_put(printer, " "))
        return false;
    size_t start = printer->out->count;
    if (put_view_items(printer, object, &body))
        return pyu_put(printer, ">");
    printer->out->count = start;
    return pyu_can_go_on(printer) && pyu_put(printer, "...>");
}
