/* One element of a NumPy array, or the value of a scalar. */
#include "repr/numpy.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum { HALF_BITS = 11, HALF_MIN_EXPONENT = -13 };

/* To the nearest float16 or float32, but without their upper limit. */
static double narrow(double value, uint64_t size) {
    const double rounder = 0x1.8p52; /* a sum with it has no bits left for a fraction */
    bool is_half = size < sizeof(float);
    int least = is_half ? HALF_MIN_EXPONENT : FLT_MIN_EXP;
    int exponent = 0;
    (void)frexp(value, &exponent);
    int last_place = (exponent < least ? least : exponent) - (is_half ? HALF_BITS : FLT_MANT_DIG);
    return ldexp(ldexp(value, -last_place) + rounder - rounder, last_place);
}

/* The number with the fewest digits that stands for this one at its size: 0.1, not 0.10000000149.
 */
static double shorten(double value, uint64_t size) {
    for (int digits = 0; size < sizeof value && isnormal(value) && digits < FLT_DECIMAL_DIG;
         digits++) {
        char text[48];
        (void)snprintf(text, sizeof text, "%.*e", digits, value);
        double shorter = strtod(text, NULL);
        if (narrow(shorter, size) == value)
            return shorter;
    }
    return value;
}

static bool put_complex(pyu_printer *printer, const pyu_element *element, uint64_t size) {
    bool has_real = element->real != 0 || signbit(element->real);
    return (!has_real || pyu_put_double(printer, shorten(element->real, size / 2), "", "")) &&
           pyu_put_double(printer, shorten(element->imaginary, size / 2), has_real ? "+" : "",
                          "") &&
           pyu_put(printer, "j");
}

/* Floor division. Returns the remainder. */
static int64_t divide(int64_t *number, int64_t divisor) {
    int64_t remainder = *number % divisor;
    *number = *number / divisor - (remainder < 0);
    return remainder < 0 ? remainder + divisor : remainder;
}

static bool put_date(pyu_printer *printer, int64_t days) {
    /* Years begin in March here, so that a leap day comes last. They repeat every 400. */
    enum { DAYS_OF_400 = 146097, DAYS_OF_100 = 36524, DAYS_OF_4 = 1461, UNTIL_1970 = 719468 };
    int64_t cycles = days + UNTIL_1970;
    int64_t day = divide(&cycles, DAYS_OF_400);
    int64_t year = cycles * 400;
    int64_t centuries = day / DAYS_OF_100 - (day == DAYS_OF_400 - 1);
    day -= centuries * DAYS_OF_100;
    year += centuries * 100 + day / DAYS_OF_4 * 4;
    day %= DAYS_OF_4;
    int64_t years = day / 365 - (day == DAYS_OF_4 - 1);
    day -= years * 365;
    int64_t month = 3;
    for (const char *length = "\37\36\37\36\37\37\36\37\36\37\37\35"; day >= *length; month++)
        day -= *length++;
    return pyu_put_format(printer, "%04" PRId64 "-%02" PRId64 "-%02" PRId64,
                          year + years + (month > 12), (month - 1) % 12 + 1, day + 1);
}

/* ISO 8601, down to the unit. `count` is in seconds or in larger units after the fraction is off.
 */
static bool put_moment(pyu_printer *printer, int64_t count, const char *unit) {
    static const char prefixes[] = "munpfa";
    if (*unit == 'Y')
        return pyu_put_format(printer, "%04" PRId64, 1970 + count);
    if (*unit == 'M') {
        int64_t month = divide(&count, 12);
        return pyu_put_format(printer, "%04" PRId64 "-%02" PRId64, 1970 + count, month + 1);
    }
    if (*unit == 'W' || *unit == 'D')
        return put_date(printer, *unit == 'W' ? count * 7 : count);
    int digits = unit[1] ? 3 * (int)(strcspn(prefixes, (char[]){*unit, 0}) + 1) : 0;
    int64_t per_second = 1;
    for (int i = 0; i < digits; i++)
        per_second *= 10;
    bool has_seconds = digits || *unit == 's';
    int64_t fraction = divide(&count, per_second);
    int64_t second = has_seconds ? divide(&count, 60) : 0;
    int64_t minute = *unit != 'h' ? divide(&count, 60) : 0;
    int64_t hour = divide(&count, 24);
    return put_date(printer, count) && pyu_put_format(printer, "T%02" PRId64, hour) &&
           (*unit == 'h' || pyu_put_format(printer, ":%02" PRId64, minute)) &&
           (!has_seconds || pyu_put_format(printer, ":%02" PRId64, second)) &&
           (!digits || pyu_put_format(printer, ".%0*" PRId64, digits, fraction));
}

static bool put_time(pyu_printer *printer, const pyu_dtype *dtype, int64_t count) {
    const int64_t farthest = INT64_MAX / 8; /* in days or larger units; NumPy's own sums overflow */
    int64_t units = 0;
    if (count == INT64_MIN)
        return pyu_put(printer, "'NaT'");
    /* A bare count means the same to NumPy as the date does. */
    if (dtype->kind == 'm' || !*dtype->unit ||
        __builtin_mul_overflow(count, dtype->multiple, &units) ||
        (strchr("YMWD", *dtype->unit) && (units > farthest || units < -farthest)))
        return pyu_put_format(printer, "%" PRId64, count);
    return pyu_put(printer, "'") && put_moment(printer, units, dtype->unit) &&
           pyu_put(printer, "'");
}

bool pyu_put_element(pyu_printer *printer, const pyu_dtype *dtype, uint64_t address) {
    pyu_element element;
    if (!pyu_read_element(printer->objects, dtype, address, &element, &printer->error))
        return false;
    pyu_str text = {.data = address, .length = element.word, .width = dtype->kind == 'U' ? 4 : 1};
    switch (dtype->kind) {
    case 'b':
        return pyu_put(printer, element.word ? "True" : "False");
    case 'i':
        return pyu_put_format(printer, "%" PRId64, (int64_t)element.word);
    case 'u':
        return pyu_put_format(printer, "%" PRIu64, element.word);
    case 'f':
        return pyu_put_double(printer, shorten(element.real, dtype->size), "", ".0");
    case 'c':
        return put_complex(printer, &element, dtype->size);
    case 'S':
    case 'U':
        return pyu_put_quoted(printer, &text, dtype->kind == 'U' ? PYU_KIND_STR : PYU_KIND_BYTES);
    case 'O': /* NumPy takes NULL for None */
        return element.word ? pyu_put_object(printer, element.word) : pyu_put(printer, "None");
    default:
        return put_time(printer, dtype, (int64_t)element.word);
    }
}
