/* Enum members, UUIDs and compiled patterns. */
#include "repr/calls.h"

bool pyu_put_enum(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    uint64_t name = 0;
    uint64_t value = 0;
    pyu_class name_class;
    if (!pyu_require_attribute(printer, object, "_name_", &name) ||
        !pyu_require_attribute(printer, object, "_value_", &value) ||
        !pyu_peek_class(printer, name, &name_class))
        return false;
    bool is_named = name_class.kind == PYU_KIND_STR; /* a combination of flags may not be */
    return pyu_put(printer, "<") && pyu_put_short_type_name(printer, class->type.address) &&
           (!is_named ||
            (pyu_put(printer, ".") && pyu_put_bare_str(printer, name, PYU_TEXT_CHARACTERS))) &&
           pyu_put(printer, ": ") && pyu_put_object(printer, value) && pyu_put(printer, ">");
}

bool pyu_put_uuid(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    uint64_t value = 0;
    pyu_int number;
    uint32_t digits[5] = {0}; /* of 30 bits, so the last holds 8 of the 128 */
    if (!pyu_require_attribute(printer, object, "int", &value) ||
        !pyu_locate_int(printer->objects, value, &number, &printer->error) ||
        !pyu_expect(printer, object, !number.negative && number.count <= PYU_COUNT_OF(digits)) ||
        !pyu_peek(printer, number.digits, digits, number.count * sizeof *digits) ||
        !pyu_expect(printer, object, digits[4] <= UINT8_MAX))
        return false;
    uint64_t low = digits[0] | (uint64_t)digits[1] << 30 | (uint64_t)digits[2] << 60;
    uint64_t high = digits[2] >> 4 | (uint64_t)digits[3] << 26 | (uint64_t)digits[4] << 56;
    return pyu_open_call(printer, class, "UUID") &&
           pyu_put_format(printer, "'%08" PRIx64 "-%04" PRIx64 "-%04" PRIx64, high >> 32,
                          high >> 16 & UINT16_MAX, high & UINT16_MAX) &&
           pyu_put_format(printer, "-%04" PRIx64 "-%012" PRIx64 "'", low >> 48, low << 16 >> 16) &&
           pyu_close_call(printer, object, class);
}

bool pyu_put_pattern(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    static const char *const names[] = {"TEMPLATE", "IGNORECASE", "LOCALE", "MULTILINE", "DOTALL",
                                        "UNICODE",  "VERBOSE",    "DEBUG",  "ASCII"};
    enum { LOCALE = 4, UNICODE = 32, ASCII = 256 };
    struct {
        uint64_t size, groups, group_numbers, group_names, source;
        uint32_t flags;
    } body;
    pyu_class source;
    (void)class;
    if (!pyu_peek_body(printer, object, &body, sizeof body) ||
        !pyu_peek_class(printer, body.source, &source) ||
        !pyu_expect(printer, object, source.kind == PYU_KIND_STR || source.kind == PYU_KIND_BYTES))
        return false;
    uint32_t flags = body.flags;
    if (source.kind == PYU_KIND_STR && (flags & (LOCALE | UNICODE | ASCII)) == UNICODE)
        flags ^= UNICODE; /* the default */
    bool ok = pyu_put(printer, "re.compile(") && pyu_put_object(printer, body.source);
    const char *separator = ", ";
    for (size_t bit = 0; ok && bit < PYU_COUNT_OF(names); bit++) {
        if (flags >> bit & 1) {
            ok = pyu_put_format(printer, "%sre.%s", separator, names[bit]);
            separator = "|";
        }
    }
    uint32_t unknown = flags >> PYU_COUNT_OF(names) << PYU_COUNT_OF(names);
    return ok && (!unknown || pyu_put_format(printer, "%s0x%" PRIx32, separator, unknown)) &&
           pyu_put(printer, ")");
}
