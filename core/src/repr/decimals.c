/* Decimal and Fraction. */
#include "repr/calls.h"

#include <stdio.h>

/* libmpdec's mpd_t, after the cached hash. The coefficient's lowest word comes first. */
typedef struct decimal {
    uint64_t hash;
    uint8_t flags;
    int64_t exponent;
    uint64_t digits, used, allocated, words;
} decimal;

enum { NEGATIVE = 1, INFINITE = 2, QUIET_NAN = 4, SIGNALLING_NAN = 8 };
enum { WORD_DIGITS = 19, MAX_WORDS = 227, MAX_DIGITS = MAX_WORDS * WORD_DIGITS };
enum { FIRST_PLAIN_POINT = -5, MAX_LOG2_EXPONENT = 62 };

static bool read_digits(pyu_printer *printer, uint64_t object, const decimal *number,
                        char text[MAX_DIGITS + 2]) {
    uint64_t words[MAX_WORDS];
    size_t length = 0;
    if (!pyu_peek(printer, number->words, words, number->used * sizeof *words))
        return false;
    for (size_t i = number->used; i-- > 0;) {
        int count = snprintf(text + length, WORD_DIGITS + 2, "%0*" PRIu64, length ? WORD_DIGITS : 1,
                             words[i]);
        if (!pyu_expect(printer, object, count > 0 && count <= WORD_DIGITS))
            return false;
        length += (size_t)count;
    }
    return pyu_expect(printer, object, length == number->digits);
}

/* The to-scientific-string of the General Decimal Arithmetic Specification. */
static bool put_finite(pyu_printer *printer, char *digits, int64_t count, int64_t exponent) {
    int64_t point = count + exponent;
    bool is_plain = exponent <= 0 && point >= FIRST_PLAIN_POINT;
    if (is_plain && point <= 0)
        return pyu_put_format(printer, "0.%.*s", (int)-point, "00000") && pyu_put(printer, digits);
    int64_t whole = is_plain ? point : 1;
    if (whole < count) {
        memmove(digits + whole + 1, digits + whole, (size_t)(count - whole) + 1);
        digits[whole] = '.';
    }
    return pyu_put(printer, digits) &&
           (is_plain || pyu_put_format(printer, "E%+" PRId64, point - 1));
}

bool pyu_put_decimal(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    const int64_t limit = INT64_C(1) << MAX_LOG2_EXPONENT;
    decimal number;
    char digits[MAX_DIGITS + 2] = "";
    if (!pyu_peek_body(printer, object, &number, sizeof number))
        return false;
    bool is_finite = !(number.flags & (INFINITE | QUIET_NAN | SIGNALLING_NAN));
    if (!pyu_expect(printer, object,
                    number.used <= number.allocated && (number.used || !is_finite) &&
                        number.digits / WORD_DIGITS + (number.digits % WORD_DIGITS > 0) ==
                            number.used &&
                        number.exponent > -limit && number.exponent < limit))
        return false;
    if (number.used > MAX_WORDS)
        return pyu_put(printer, "<") && pyu_put_short_type_name(printer, class->type.address) &&
               pyu_put_format(printer, " of %" PRIu64 " digits>", number.digits);
    if (!read_digits(printer, object, &number, digits) ||
        !pyu_open_call(printer, class, "Decimal") ||
        !pyu_put(printer, number.flags & NEGATIVE ? "'-" : "'"))
        return false;
    const char *special = number.flags & INFINITE    ? "Infinity"
                          : number.flags & QUIET_NAN ? "NaN"
                                                     : "sNaN";
    return (is_finite ? put_finite(printer, digits, (int64_t)number.digits, number.exponent)
                      : pyu_put(printer, special) && pyu_put(printer, digits)) &&
           pyu_put(printer, "'") && pyu_close_call(printer, object, class);
}

bool pyu_put_fraction(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    uint64_t numerator = 0;
    uint64_t denominator = 0;
    return pyu_require_attribute(printer, object, "_numerator", &numerator) &&
           pyu_require_attribute(printer, object, "_denominator", &denominator) &&
           pyu_open_call(printer, class, "Fraction") && pyu_put_object(printer, numerator) &&
           pyu_put(printer, ", ") && pyu_put_object(printer, denominator) &&
           pyu_close_call(printer, object, class);
}
