/* Compresses the encoder's records, and puts the rest of a file around them. */
#include "base/error.h"
#include "base/sized.h"
#include "profile/tachyon_encoder.h"
#include "profile/tachyon_format.h"

#include <math.h>
#include <zstd.h>
#include <zstd_errors.h>

/* zstd's highest levels are slow, which only a small file can afford. */
enum { LEVEL = 8, SMALL_FILE_LEVEL = 19, SMALL_FILE_BYTES = 1 << 14 };
enum { PIECE_BYTES = 1 << 20, NOMINAL_MICROSECONDS = 1000 };
static const double LONGEST_MICROSECONDS = 1e15;

/* A sample's status says only what its mode proves. */
static const struct {
    uint32_t number;
    uint8_t status;
} MODES[] = {
    [PYU_MODE_WALL] = {MODE_WALL, STATUS_CPU_UNKNOWN},
    [PYU_MODE_CPU] = {MODE_CPU, STATUS_ON_CPU},
    [PYU_MODE_GIL] = {MODE_GIL, STATUS_HAS_GIL | STATUS_CPU_UNKNOWN},
    [PYU_MODE_EXCEPTION] = {MODE_EXCEPTION, STATUS_HAS_EXCEPTION | STATUS_CPU_UNKNOWN},
};

struct pyu_tachyon_writer {
    pyu_tachyon_info info;
    pyu_encoder encoder;
    ZSTD_CCtx *compressor;
    bool has_begun;    /* to compress */
    pyu_bytes pending; /* what the current call hands out */
    uint64_t offset;   /* of `pending` in the file */
    uint8_t header[HEADER_SIZE];
};

static bool check_zstd(size_t result, pyu_error *error) {
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return PYU_FAIL_MEMORY(error);
    return !ZSTD_isError(result) ||
           PYU_FAIL(error, PYU_SYSTEM, 0, "zstd failed (%s)", ZSTD_getErrorName(result));
}

static bool start(pyu_tachyon_writer *writer, const pyu_profile_view *view, pyu_error *error) {
    const pyu_tachyon_info *info = &writer->info;
    if (!(info->interval >= 0) || (info->has_mode && (unsigned)info->mode >= PYU_COUNT_OF(MODES)))
        return PYU_FAIL(error, PYU_BAD_ARGUMENT, 0, "the profile's interval or mode is not valid");
    uint8_t status = info->has_mode ? MODES[info->mode].status : STATUS_CPU_UNKNOWN;
    if (!pyu_encoder_start(&writer->encoder, view, status, error))
        return false;
    ZSTD_CCtx *zstd = writer->compressor = ZSTD_createCCtx();
    if (!zstd)
        return PYU_FAIL_MEMORY(error);
    return check_zstd(ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1), error);
}

bool pyu_tachyon_writer_create(const pyu_profile_view *view, const pyu_tachyon_info *info,
                               pyu_tachyon_writer **writer, pyu_error *error) {
    pyu_tachyon_writer *self = calloc(1, sizeof *self);
    *writer = NULL;
    if (!self)
        return PYU_FAIL_MEMORY(error);
    self->offset = HEADER_SIZE;
    if (!PYU_COPY_SIZED(pyu_tachyon_info, has_order, &self->info, info, error) ||
        !start(self, view, error)) {
        pyu_tachyon_writer_destroy(self);
        return false;
    }
    *writer = self;
    return true;
}

void pyu_tachyon_writer_destroy(pyu_tachyon_writer *writer) {
    if (!writer)
        return;
    pyu_encoder_free(&writer->encoder);
    ZSTD_freeCCtx(writer->compressor);
    free(writer->pending.items);
    free(writer);
}

/* Replaces `pending` by the records so far. */
static bool compress(pyu_tachyon_writer *writer, ZSTD_EndDirective directive, pyu_error *error) {
    pyu_bytes *pending = &writer->pending, *records = &writer->encoder.records;
    ZSTD_inBuffer input = {records->items, records->count, 0};
    int level = records->count < SMALL_FILE_BYTES ? SMALL_FILE_LEVEL : LEVEL;
    if (!writer->has_begun &&
        !check_zstd(ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, level),
                    error))
        return false;
    writer->has_begun = true;
    writer->offset += pending->count;
    pending->count = records->count = 0;
    size_t unflushed = 0;
    do {
        if (!PYU_RESERVE(*pending, pending->count + ZSTD_CStreamOutSize()))
            return PYU_FAIL_MEMORY(error);
        ZSTD_outBuffer output = {pending->items, pending->capacity, pending->count};
        unflushed = ZSTD_compressStream2(writer->compressor, &output, &input, directive);
        if (!check_zstd(unflushed, error))
            return false;
        pending->count = output.pos;
    } while (input.pos < input.size || (directive == ZSTD_e_end && unflushed));
    return true;
}

bool pyu_tachyon_encode(pyu_tachyon_writer *writer, const pyu_run *runs, size_t count, size_t *used,
                        pyu_span *body, pyu_error *error) {
    pyu_encoder *encoder = &writer->encoder;
    for (*used = 0; *used < count && encoder->records.count < PIECE_BYTES;) {
        if (!pyu_encoder_step(encoder, &runs[*used], error))
            return false;
        *used += !encoder->run_done;
    }
    *body = (pyu_span){0};
    /* zstd is far quicker to set up for a small file if it gets all of it at once. */
    if (encoder->records.count < PIECE_BYTES)
        return true;
    if (!compress(writer, ZSTD_e_continue, error))
        return false;
    *body = (pyu_span){writer->pending.items, writer->pending.count};
    return true;
}

static void put32(uint8_t *to, uint64_t value) {
    uint32_t narrow = (uint32_t)value;
    memcpy(to, &narrow, sizeof narrow);
}

static void put64(uint8_t *to, uint64_t value) {
    memcpy(to, &value, sizeof value);
}

/* The rate keeps an interval that is no whole number of microseconds. */
static bool append_statistics(pyu_tachyon_writer *writer) {
    const pyu_tachyon_info *info = &writer->info;
    if (info->interval == 0)
        return true;
    double duration = (double)writer->encoder.duration / 1e6 + info->interval;
    double rate = 1 / info->interval;
    uint8_t block[STATISTICS_LEAST_SIZE];
    uint8_t *tag = block + sizeof block - TAG_SIZE;
    memcpy(block + STATISTICS_DURATION, &duration, sizeof duration);
    memcpy(block + STATISTICS_RATE, &rate, sizeof rate);
    memcpy(tag, TACHYON_TAG, sizeof TACHYON_TAG - 1);
    put32(tag + TAG_VERSION, 1);
    put32(tag + TAG_STATISTICS_SIZE, sizeof block);
    return pyu_bytes_append(&writer->pending, block, sizeof block);
}

static bool append_tail(pyu_tachyon_writer *writer) {
    const pyu_tables *tables = &writer->encoder.tables;
    pyu_bytes *pending = &writer->pending;
    put64(writer->header + HEADER_STRINGS, writer->offset + pending->count);
    if (!pyu_tables_append_strings(tables, pending))
        return false;
    put64(writer->header + HEADER_FRAMES, writer->offset + pending->count);
    if (!pyu_bytes_append(pending, tables->frames.items, tables->frames.count) ||
        !append_statistics(writer))
        return false;
    uint8_t footer[FOOTER_SIZE] = {0};
    put32(footer + FOOTER_STRINGS, pyu_interner_catalog(&tables->strings).string_count);
    put32(footer + FOOTER_FRAMES, tables->frame_count);
    put64(footer + FOOTER_FILE_SIZE, writer->offset + pending->count + sizeof footer);
    return pyu_bytes_append(pending, footer, sizeof footer);
}

static void fill_header(pyu_tachyon_writer *writer) {
    const pyu_tachyon_info *info = &writer->info;
    uint8_t *header = writer->header;
    double interval = fmin(fmax(round(info->interval * 1e6), 1), LONGEST_MICROSECONDS);
    put32(header + HEADER_MAGIC, TACHYON_MAGIC);
    put32(header + HEADER_VERSION, TACHYON_VERSION);
    for (int i = 0; i < 3; i++)
        header[HEADER_PYTHON + i] = (uint8_t)(info->python_version >> (24 - 8 * i));
    /* No clock reads 0, so that start can say that the times are made up. */
    put64(header + HEADER_START, info->has_order);
    put64(header + HEADER_INTERVAL, info->interval > 0 ? (uint64_t)interval : NOMINAL_MICROSECONDS);
    put64(header + HEADER_SAMPLES, writer->encoder.samples);
    put32(header + HEADER_THREADS, writer->encoder.view->thread_count);
    put32(header + HEADER_COMPRESSION, COMPRESSION_ZSTD);
    put32(header + HEADER_CONFIGURATION, info->has_mode ? MODES[info->mode].number : MODE_UNKNOWN);
}

bool pyu_tachyon_finish(pyu_tachyon_writer *writer, pyu_span *header, pyu_span *tail,
                        pyu_error *error) {
    if (writer->encoder.run_done)
        return PYU_FAIL(error, PYU_BAD_ARGUMENT, 0, "the last run is only partly encoded");
    if (!pyu_encoder_flush(&writer->encoder, error) || !compress(writer, ZSTD_e_end, error))
        return false;
    if (!append_tail(writer))
        return PYU_FAIL_MEMORY(error);
    fill_header(writer);
    *header = (pyu_span){writer->header, sizeof writer->header};
    *tail = (pyu_span){writer->pending.items, writer->pending.count};
    return true;
}
