/* Checks a file's header and footer, and reads its tables. Nothing is allocated for a count that it
 * claims.
 */
#include "base/sized.h"
#include "base/utf8.h"
#include "profile/tachyon_decoder.h"
#include "profile/tachyon_format.h"

#include <inttypes.h>

enum { MAX_TABLE_ROWS = 1 << 22, MAX_NAME_BYTES = 1 << 24 };
static const double LOWEST_RATE = 1e-9, HIGHEST_RATE = 1e9;

typedef struct reader {
    pyu_tachyon_source source;
    pyu_input input;
    pyu_profile *profile;
    uint8_t header[HEADER_SIZE], footer[FOOTER_SIZE];
    uint64_t strings_at, frames_at, footer_at;
    PYU_ARRAY(uint32_t) strings, locations; /* the profile's, by the file's numbers */
    pyu_bytes name;
} reader;

static uint64_t field(const reader *self, const uint8_t *bytes, size_t size) {
    return pyu_input_load(&self->input, bytes, size);
}

static bool fail_truncated(const reader *self, const char *where, pyu_error *error) {
    return PYU_FAIL(error, PYU_CORRUPT, 0, "it is truncated: it ends at byte %" PRIu64 ", %s",
                    self->source.size, where);
}

static bool read_header(reader *self, pyu_error *error) {
    const uint8_t *header = self->header;
    size_t size = pyu_min(self->source.size, HEADER_SIZE), magic_size = pyu_min(size, 4);
    if (!size)
        return PYU_FAIL(error, PYU_CORRUPT, 0, "it is empty");
    if (!pyu_input_read_at(&self->input, 0, self->header, size, error))
        return false;
    self->input.is_big_endian = memcmp(header + HEADER_MAGIC, "TACH", magic_size) == 0;
    if (!self->input.is_big_endian && memcmp(header + HEADER_MAGIC, "HCAT", magic_size) != 0)
        return PYU_FAIL(error, PYU_CORRUPT, 0, "it is not a tachyon file");
    if (size < HEADER_SIZE)
        return fail_truncated(self, "within its header", error);
    uint64_t version = field(self, header + HEADER_VERSION, 4);
    if (version != TACHYON_VERSION)
        return PYU_FAIL(error, PYU_UNSUPPORTED, 0,
                        "it is in version %" PRIu64 " of the tachyon format, and only %d is known",
                        version, TACHYON_VERSION);
    uint64_t compression = field(self, header + HEADER_COMPRESSION, 4);
    if (compression > COMPRESSION_ZSTD)
        return PYU_FAIL(error, PYU_UNSUPPORTED, 0, "it has the unknown compression %" PRIu64,
                        compression);
    uint64_t samples = field(self, header + HEADER_SAMPLES, 8);
    return samples <= PYU_TACHYON_MAX_SAMPLES ||
           PYU_FAIL(error, PYU_LIMIT, 0, "it claims %" PRIu64 " samples, and the limit is %d",
                    samples, PYU_TACHYON_MAX_SAMPLES);
}

static bool read_footer(reader *self, pyu_error *error) {
    uint64_t size = self->source.size;
    self->strings_at = field(self, self->header + HEADER_STRINGS, 8);
    self->frames_at = field(self, self->header + HEADER_FRAMES, 8);
    self->footer_at = size - FOOTER_SIZE;
    if (!pyu_input_read_at(&self->input, self->footer_at, self->footer, FOOTER_SIZE, error))
        return false;
    bool has_footer =
        self->footer_at >= HEADER_SIZE && field(self, self->footer + FOOTER_FILE_SIZE, 8) == size;
    if (self->strings_at < HEADER_SIZE || self->strings_at > self->frames_at ||
        (has_footer && self->frames_at > self->footer_at))
        return PYU_FAIL_DAMAGED(error, "its header puts its tables where they cannot be");
    if (self->frames_at > self->footer_at)
        return fail_truncated(self, "before the end of its tables", error);
    if (!has_footer)
        return PYU_FAIL(error, PYU_CORRUPT, 0,
                        "it is truncated, or was added to: it does not end with its footer");
    uint64_t rows = pyu_max(field(self, self->footer + FOOTER_STRINGS, 4),
                            field(self, self->footer + FOOTER_FRAMES, 4));
    return rows <= MAX_TABLE_ROWS ||
           PYU_FAIL(error, PYU_LIMIT, 0,
                    "it claims %" PRIu64 " names or frames, and the limit is %d", rows,
                    MAX_TABLE_ROWS);
}

static bool read_string(reader *self, pyu_error *error) {
    uint64_t size = 0;
    uint32_t index = 0;
    if (!pyu_input_number(&self->input, &size, error))
        return false;
    if (size > pyu_min(self->frames_at - self->strings_at, MAX_NAME_BYTES))
        return PYU_FAIL_DAMAGED(error, "a name claims %" PRIu64 " bytes", size);
    if (!PYU_RESERVE(self->name, size + 1))
        return PYU_FAIL_MEMORY(error);
    return pyu_input_take(&self->input, self->name.items, size, error) &&
           (pyu_is_utf8(self->name.items, size) ||
            PYU_FAIL_DAMAGED(error, "a name is not UTF-8")) &&
           pyu_intern_string(&self->profile->interner, self->name.items, size, &index, error) &&
           (PYU_PUSH(self->strings, index) || PYU_FAIL_MEMORY(error));
}

static bool string_matches(const reader *self, uint32_t index, const char *text, bool whole) {
    pyu_catalog catalog = pyu_interner_catalog(&self->profile->interner);
    const uint64_t *start = &catalog.string_starts[index];
    size_t size = strlen(text), own_size = start[1] - start[0];
    return (whole ? own_size == size : own_size >= size) &&
           memcmp(catalog.text + *start, text, size) == 0;
}

/* The format has no kinds, so a marker's name must tell its own. */
static bool restore_marker(reader *self, pyu_location *place, pyu_error *error) {
    if (place->line != PYU_NO_LINE || !string_matches(self, place->file, MARKER_FILE, true))
        return true;
    place->kind = string_matches(self, place->function, "<GC>", true)     ? PYU_FRAME_GC
                  : string_matches(self, place->function, "<task", false) ? PYU_FRAME_TASK
                                                                          : PYU_FRAME_NATIVE;
    return pyu_intern_string(&self->profile->interner, "", 0, &place->file, error);
}

/* Frames that differ only in their columns or opcode become one location. */
static bool read_frame(reader *self, pyu_error *error) {
    enum { FILE_NAME, FUNCTION, LINE, END_LINE, COLUMN, END_COLUMN, NUMBERS };
    uint64_t numbers[NUMBERS];
    uint8_t opcode = 0;
    for (size_t i = 0; i < NUMBERS; i++) {
        if (!pyu_input_number(&self->input, &numbers[i], error))
            return false;
    }
    if (!pyu_input_byte(&self->input, &opcode, error))
        return false;
    if (pyu_max(numbers[FILE_NAME], numbers[FUNCTION]) >= self->strings.count)
        return PYU_FAIL_DAMAGED(error, "a frame has a name that is not among its names");
    if (numbers[LINE] > UINT32_MAX)
        return PYU_FAIL_DAMAGED(error, "a frame's line is out of range");
    int32_t half = (int32_t)(numbers[LINE] >> 1), line = numbers[LINE] & 1 ? -half - 1 : half;
    pyu_location place = {.function = self->strings.items[numbers[FUNCTION]],
                          .file = self->strings.items[numbers[FILE_NAME]],
                          .line = line == NO_POSITION ? PYU_NO_LINE : line};
    uint32_t index = 0;
    return restore_marker(self, &place, error) &&
           pyu_intern_location(&self->profile->interner, place, &index, error) &&
           (PYU_PUSH(self->locations, index) || PYU_FAIL_MEMORY(error));
}

static bool read_tables(reader *self, pyu_error *error) {
    pyu_input *input = &self->input;
    bool ok = pyu_input_enter(input, "its names", self->strings_at, self->frames_at, false, error);
    while (ok && self->strings.count < field(self, self->footer + FOOTER_STRINGS, 4))
        ok = read_string(self, error);
    if (ok && (input->at < input->stop || input->offset < input->end))
        return PYU_FAIL_DAMAGED(error, "it has more names than its footer says");
    ok = ok && pyu_input_enter(input, "its frames", self->frames_at, self->footer_at, false, error);
    while (ok && self->locations.count < field(self, self->footer + FOOTER_FRAMES, 4))
        ok = read_frame(self, error);
    return ok;
}

/* Leaves the rate alone if the file has no statistics that this reader knows. */
static bool read_rate(reader *self, double *rate, pyu_error *error) {
    uint8_t tag[TAG_SIZE], bytes[sizeof *rate];
    if (!pyu_input_read_at(&self->input, self->footer_at - TAG_SIZE, tag, TAG_SIZE, error))
        return false;
    uint64_t size = field(self, tag + TAG_STATISTICS_SIZE, 4);
    if (memcmp(tag, TACHYON_TAG, sizeof TACHYON_TAG - 1) != 0 ||
        field(self, tag + TAG_VERSION, 4) != 1 || size < STATISTICS_LEAST_SIZE ||
        size > self->footer_at - self->frames_at)
        return true;
    uint64_t offset = self->footer_at - size + STATISTICS_RATE;
    if (!pyu_input_read_at(&self->input, offset, bytes, sizeof bytes, error))
        return false;
    uint64_t bits = field(self, bytes, sizeof bytes);
    memcpy(rate, &bits, sizeof *rate);
    return true;
}

static bool read_info(reader *self, pyu_tachyon_info *info, pyu_error *error) {
    static const pyu_mode modes[] = {
        [MODE_WALL] = PYU_MODE_WALL,
        [MODE_CPU] = PYU_MODE_CPU,
        [MODE_GIL] = PYU_MODE_GIL,
        [MODE_ALL] = PYU_MODE_WALL,
        [MODE_EXCEPTION] = PYU_MODE_EXCEPTION,
    };
    const uint8_t *header = self->header;
    uint64_t mode = field(self, header + HEADER_CONFIGURATION, 4) & MODE_MASK;
    if (mode >= PYU_COUNT_OF(modes))
        return PYU_FAIL_DAMAGED(error, "it has the unknown mode %" PRIu64, mode);
    info->has_mode = mode != MODE_UNKNOWN;
    info->mode = modes[mode];
    info->has_order = field(self, header + HEADER_START, 8) != 0;
    for (int i = 0; i < 3; i++)
        info->python_version |= (uint32_t)header[HEADER_PYTHON + i] << (24 - 8 * i);

    /* The header has the interval that was asked for, and the statistics the rate that was met. */
    double rate = 0, asked = (double)field(self, header + HEADER_INTERVAL, 8) / 1e6;
    if (!read_rate(self, &rate, error))
        return false;
    if (rate >= LOWEST_RATE && rate <= HIGHEST_RATE)
        info->interval = 1 / rate;
    else if (info->has_order && asked <= 1 / LOWEST_RATE)
        info->interval = asked;
    return true;
}

static bool read_samples(reader *self, const pyu_tachyon_info *info, pyu_error *error) {
    pyu_record_facts facts = {
        .samples = field(self, self->header + HEADER_SAMPLES, 8),
        .threads = field(self, self->header + HEADER_THREADS, 4),
        .interval = pyu_max(field(self, self->header + HEADER_INTERVAL, 8),
                            (uint64_t)(info->interval * 1e6) + 1),
        .locations = self->locations.items,
        .frame_count = self->locations.count,
    };
    bool is_compressed = field(self, self->header + HEADER_COMPRESSION, 4) == COMPRESSION_ZSTD;
    return pyu_input_enter(&self->input, "its samples", HEADER_SIZE, self->strings_at,
                           is_compressed, error) &&
           pyu_decode_records(&self->input, &facts, self->profile, error);
}

bool pyu_tachyon_read(const pyu_tachyon_source *source, pyu_profile **profile,
                      pyu_tachyon_info *info, pyu_error *error) {
    reader self = {.input = pyu_input_open(&self.source)};
    pyu_tachyon_info found = {.struct_size = info ? info->struct_size : 0};
    size_t first_size = PYU_SIZE_THROUGH(pyu_tachyon_info, has_order);
    bool ok =
        PYU_COPY_SIZED(pyu_tachyon_source, cancelled, &self.source, source, error) &&
        (!info || pyu_check_size(info->struct_size, first_size, "pyu_tachyon_info", error)) &&
        (self.source.read || PYU_FAIL(error, PYU_BAD_ARGUMENT, 0, "nothing reads the file")) &&
        read_header(&self, error) && read_footer(&self, error) && read_info(&self, &found, error) &&
        pyu_profile_create(&self.profile, error) && read_tables(&self, error) &&
        read_samples(&self, &found, error) && pyu_profile_seal(self.profile, error);
    pyu_input_free(&self.input);
    free(self.strings.items);
    free(self.locations.items);
    free(self.name.items);
    *profile = ok ? self.profile : NULL;
    if (!ok) {
        pyu_profile_destroy(self.profile);
    } else if (info) {
        memset(info, 0, found.struct_size);
        memcpy(info, &found, pyu_min(found.struct_size, sizeof found));
    }
    return ok;
}
