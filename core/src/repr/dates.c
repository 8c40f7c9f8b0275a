/* The types of datetime and zoneinfo. */
#include "repr/calls.h"

/* These follow the cached hash and the flag that tells whether there is a tzinfo. */
enum { HAS_ZONE = 8, FIELDS = 9, DATE_SIZE = 4, TIME_SIZE = 6 };
enum { TIME_ZONE = 16, DATETIME_ZONE = 24 };
enum { MAX_YEAR = 9999, MAX_DAYS = 999999999, SECONDS_A_DAY = 86400, MILLION = 1000000 };

static bool put_date_fields(pyu_printer *printer, uint64_t object, const uint8_t *date) {
    int year = date[0] << 8 | date[1];
    return pyu_expect(printer, object,
                      year >= 1 && year <= MAX_YEAR && date[2] >= 1 && date[2] <= 12 &&
                          date[3] >= 1 && date[3] <= 31) &&
           pyu_put_format(printer, "%d, %d, %d", year, date[2], date[3]);
}

static bool put_time_fields(pyu_printer *printer, uint64_t object, const uint8_t *time) {
    int microsecond = time[3] << 16 | time[4] << 8 | time[5];
    return pyu_expect(printer, object,
                      time[0] < 24 && time[1] < 60 && time[2] < 60 && microsecond < MILLION) &&
           pyu_put_format(printer, "%d, %d", time[0], time[1]) &&
           (!(time[2] || microsecond) || pyu_put_format(printer, ", %d", time[2])) &&
           (!microsecond || pyu_put_format(printer, ", %d", microsecond));
}

static bool put_fold(pyu_printer *printer, uint64_t object, uint8_t fold) {
    return pyu_expect(printer, object, fold <= 1) && pyu_put(printer, fold ? ", fold=1" : "");
}

/* A naive object is allocated without the member. */
static bool put_zone(pyu_printer *printer, uint64_t object, const uint8_t *body, int32_t offset) {
    uint64_t zone = 0;
    return !body[HAS_ZONE] ||
           (pyu_peek_field(printer, pyu_body_of(printer->layout, object), offset, &zone) &&
            pyu_put(printer, ", tzinfo=") && pyu_put_object(printer, zone));
}

bool pyu_put_date(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    uint8_t body[FIELDS + DATE_SIZE];
    return pyu_peek_body(printer, object, body, sizeof body) &&
           pyu_open_call(printer, class, "datetime.date") &&
           put_date_fields(printer, object, body + FIELDS) &&
           pyu_close_call(printer, object, class);
}

bool pyu_put_time(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    uint8_t body[FIELDS + TIME_SIZE + 1];
    return pyu_peek_body(printer, object, body, sizeof body) &&
           pyu_open_call(printer, class, "datetime.time") &&
           put_time_fields(printer, object, body + FIELDS) &&
           put_zone(printer, object, body, TIME_ZONE) &&
           put_fold(printer, object, body[sizeof body - 1]) &&
           pyu_close_call(printer, object, class);
}

bool pyu_put_datetime(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    uint8_t body[FIELDS + DATE_SIZE + TIME_SIZE + 1];
    return pyu_peek_body(printer, object, body, sizeof body) &&
           pyu_open_call(printer, class, "datetime.datetime") &&
           put_date_fields(printer, object, body + FIELDS) && pyu_put(printer, ", ") &&
           put_time_fields(printer, object, body + FIELDS + DATE_SIZE) &&
           put_fold(printer, object, body[sizeof body - 1]) &&
           put_zone(printer, object, body, DATETIME_ZONE) && pyu_close_call(printer, object, class);
}

typedef struct duration {
    uint64_t hash;
    int32_t days;
    uint32_t seconds, microseconds;
} duration;

static bool put_unit(pyu_printer *printer, const char *name, int64_t count) {
    return !count ||
           (pyu_put_comma(printer) && pyu_put_format(printer, "%s=%" PRId64, name, count));
}

static bool is_zero(const duration *span) {
    return !span->days && !span->seconds && !span->microseconds;
}

bool pyu_put_timedelta(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    duration span;
    return pyu_peek_body(printer, object, &span, sizeof span) &&
           pyu_expect(printer, object,
                      span.days >= -MAX_DAYS && span.days <= MAX_DAYS &&
                          span.seconds < SECONDS_A_DAY && span.microseconds < MILLION) &&
           pyu_open_call(printer, class, "datetime.timedelta") &&
           put_unit(printer, "days", span.days) && put_unit(printer, "seconds", span.seconds) &&
           put_unit(printer, "microseconds", span.microseconds) &&
           pyu_put(printer, is_zero(&span) ? "0" : "") && pyu_close_call(printer, object, class);
}

bool pyu_put_timezone(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    struct {
        uint64_t offset, name;
    } zone;
    pyu_class offset;
    duration span;
    if (!pyu_peek_body(printer, object, &zone, sizeof zone) ||
        !pyu_peek_class(printer, zone.offset, &offset) ||
        !pyu_expect(printer, object, offset.library == PYU_LIBRARY_TIMEDELTA) ||
        !pyu_peek_body(printer, zone.offset, &span, sizeof span))
        return false;
    if (is_zero(&span) && !zone.name)
        return pyu_put(printer, "datetime.timezone.utc");
    return pyu_open_call(printer, class, "datetime.timezone") &&
           pyu_put_object(printer, zone.offset) &&
           (!zone.name || (pyu_put_comma(printer) && pyu_put_object(printer, zone.name))) &&
           pyu_close_call(printer, object, class);
}

bool pyu_put_zone_info(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    uint64_t key = 0;
    return pyu_peek_body(printer, object, &key, sizeof key) &&
           pyu_expect_kind(printer, key, PYU_KIND_STR) &&
           pyu_open_call(printer, class, "zoneinfo.ZoneInfo") && pyu_put(printer, "key=") &&
           pyu_put_object(printer, key) && pyu_close_call(printer, object, class);
}
