/* bool, int, float and complex. */
#include "repr/calls.h"

#include <math.h>
#include <stdio.h>

/* This many digits hold the 4300 decimal ones past which Python's own repr refuses. */
enum { MAX_DIGITS = 477, BILLION = 1000000000 };
enum { MAX_PRECISION = 17, FIRST_PLAIN_POINT = -3, LAST_PLAIN_POINT = 16 };

bool pyu_put_bool(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    (void)class;
    pyu_int number;
    return pyu_locate_int(printer->objects, object, &number, &printer->error) &&
           pyu_put(printer, number.count ? "True" : "False");
}

static bool put_huge_int(pyu_printer *printer, uint64_t object, const pyu_int *number) {
    uint32_t top = 0;
    if (!pyu_peek(printer, number->digits + (number->count - 1) * sizeof top, &top, sizeof top))
        return false;
    if (!top || top >> PYU_DIGIT_BITS)
        return pyu_fail_damaged(&printer->error, object);
    uint64_t bits = (number->count - 1) * PYU_DIGIT_BITS + 32 - (uint64_t)__builtin_clz(top);
    return pyu_put_format(printer, "<%sint of %" PRIu64 " bits>",
                          number->negative ? "negative " : "", bits);
}

bool pyu_put_int(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    (void)class;
    pyu_int number;
    if (!pyu_locate_int(printer->objects, object, &number, &printer->error))
        return false;
    if (number.count > MAX_DIGITS)
        return put_huge_int(printer, object, &number);
    uint32_t digits[MAX_DIGITS];
    uint32_t groups[MAX_DIGITS + 4]; /* of nine decimal digits, lowest first */
    size_t used = 0;
    if (!pyu_peek(printer, number.digits, digits, number.count * sizeof *digits))
        return false;
    for (size_t at = number.count; at-- > 0;) {
        uint64_t carry = digits[at];
        if (carry >> PYU_DIGIT_BITS)
            return pyu_fail_damaged(&printer->error, object);
        for (size_t i = 0; i < used; i++, carry /= BILLION) {
            carry += (uint64_t)groups[i] << PYU_DIGIT_BITS;
            groups[i] = (uint32_t)(carry % BILLION);
        }
        for (; carry; carry /= BILLION)
            groups[used++] = (uint32_t)(carry % BILLION);
    }
    if (!used)
        return pyu_put(printer, "0");
    bool ok = pyu_put_format(printer, "%s%" PRIu32, number.negative ? "-" : "", groups[--used]);
    while (ok && used > 0)
        ok = pyu_put_format(printer, "%09" PRIu32, groups[--used]);
    return ok;
}

/* significand * 10 ** exponent. It has no decimal point, which the debugger's locale would set. */
typedef struct decimal {
    uint64_t significand;
    int exponent;
} decimal;

static decimal round_to(double value, int precision) {
    char text[48];
    (void)snprintf(text, sizeof text, "%.*e", precision - 1, value);
    decimal rounded = {0};
    const char *at = text;
    for (; *at && *at != 'e'; at++) {
        if (*at >= '0' && *at <= '9')
            rounded.significand = rounded.significand * 10 + (uint64_t)(*at - '0');
    }
    rounded.exponent = (int)strtol(at + 1, NULL, 10) - (precision - 1);
    return rounded;
}

static bool reads_back(decimal number, double value) {
    char text[48];
    (void)snprintf(text, sizeof text, "%" PRIu64 "e%d", number.significand, number.exponent);
    return strtod(text, NULL) == value;
}

static decimal shortest(double value) {
    int binary_exponent = 0;
    bool is_power_of_two = frexp(value, &binary_exponent) == 0.5;
    for (int precision = 1; precision < MAX_PRECISION; precision++) {
        decimal number = round_to(value, precision);
        if (reads_back(number, value))
            return number;
        /* Doubles lie twice as far apart above a power of two, so the farther decimal may do. */
        number.significand++;
        if (is_power_of_two && reads_back(number, value))
            return number;
    }
    return round_to(value, MAX_PRECISION);
}

bool pyu_put_double(pyu_printer *printer, double value, const char *plus, const char *whole) {
    static const char zeros[] = "0000000000000000";
    if (!pyu_put(printer, signbit(value) && !isnan(value) ? "-" : plus))
        return false;
    if (!isfinite(value))
        return pyu_put(printer, isnan(value) ? "nan" : "inf");
    decimal number = shortest(fabs(value));
    char digits[24];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, number.significand);
    int point = count + number.exponent;
    if (point < FIRST_PLAIN_POINT || point > LAST_PLAIN_POINT)
        return pyu_put_format(printer, "%c%s%se%+03d", digits[0], count > 1 ? "." : "", digits + 1,
                              point - 1);
    if (point <= 0)
        return pyu_put_format(printer, "0.%.*s%s", -point, zeros, digits);
    if (point >= count)
        return pyu_put_format(printer, "%s%.*s%s", digits, point - count, zeros, whole);
    return pyu_put_format(printer, "%.*s.%s", point, digits, digits + point);
}

bool pyu_put_float(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    (void)class;
    double value = 0;
    return pyu_peek(printer, object + (uint64_t)printer->layout->float_value, &value,
                    sizeof value) &&
           pyu_put_double(printer, value, "", ".0");
}

bool pyu_put_complex_parts(pyu_printer *printer, double real, double imaginary) {
    if (real == 0 && !signbit(real))
        return pyu_put_double(printer, imaginary, "", "") && pyu_put(printer, "j");
    return pyu_put(printer, "(") && pyu_put_double(printer, real, "", "") &&
           pyu_put_double(printer, imaginary, "+", "") && pyu_put(printer, "j)");
}

bool pyu_put_complex(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    (void)class;
    double parts[2];
    return pyu_peek(printer, object + (uint64_t)printer->layout->complex_value, parts,
                    sizeof parts) &&
           pyu_put_complex_parts(printer, parts[0], parts[1]);
}
