#include "profile/tachyon_input.h"

#include "base/array.h"

#include <string.h>
#include <zstd_errors.h>

/* The window is followed by as much room for compressed bytes. */
enum { WINDOW_BYTES = 1 << 17, ZSTD_HISTORY_BITS = 24 };

bool pyu_input_read_at(const pyu_input *input, uint64_t offset, void *buffer, size_t size,
                       pyu_error *error) {
    const pyu_tachyon_source *source = input->source;
    return !size || source->read(source->context, offset, buffer, size) ||
           PYU_FAIL(error, PYU_UNREADABLE, 0, "it changed or failed while it was being read");
}

uint64_t pyu_input_load(const pyu_input *input, const uint8_t *bytes, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[input->is_big_endian ? i : size - 1 - i];
    return value;
}

static bool check_zstd(size_t result, pyu_error *error) {
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error:
        return true;
    case ZSTD_error_memory_allocation:
        return PYU_FAIL_MEMORY(error);
    case ZSTD_error_frameParameter_windowTooLarge:
        return PYU_FAIL(error, PYU_LIMIT, 0, "its compression needs a window of over %d MiB",
                        1 << (ZSTD_HISTORY_BITS - 20));
    default:
        return PYU_FAIL_DAMAGED(error, "zstd cannot unpack its samples (%s)",
                                ZSTD_getErrorName(result));
    }
}

bool pyu_input_enter(pyu_input *input, const char *part, uint64_t start, uint64_t end,
                     bool is_compressed, pyu_error *error) {
    uint8_t *window = input->window ? input->window : malloc(2 * WINDOW_BYTES);
    ZSTD_freeDCtx(input->zstd);
    *input = (pyu_input){
        .source = input->source,
        .is_big_endian = input->is_big_endian,
        .part = part,
        .at = window,
        .stop = window,
        .offset = start,
        .end = end,
        .window = window,
        .zstd = is_compressed ? ZSTD_createDCtx() : NULL,
    };
    if (!window || (is_compressed && !input->zstd))
        return PYU_FAIL_MEMORY(error);
    return !is_compressed ||
           check_zstd(ZSTD_DCtx_setParameter(input->zstd, ZSTD_d_windowLogMax, ZSTD_HISTORY_BITS),
                      error);
}

void pyu_input_free(pyu_input *input) {
    ZSTD_freeDCtx(input->zstd);
    free(input->window);
}

static bool poll(const pyu_input *input, pyu_error *error) {
    const pyu_tachyon_source *source = input->source;
    return !source->cancelled || !source->cancelled(source->context) ||
           PYU_FAIL(error, PYU_CANCELLED, 0, "interrupted");
}

/* Reads up to `*size` more bytes of the part, as they are in the file. */
static bool fetch(pyu_input *input, uint8_t *buffer, size_t *size, pyu_error *error) {
    *size = pyu_min(*size, input->end - input->offset);
    input->offset += *size;
    return poll(input, error) &&
           pyu_input_read_at(input, input->offset - *size, buffer, *size, error);
}

static bool unpack(pyu_input *input, uint8_t *buffer, size_t *size, pyu_error *error) {
    ZSTD_outBuffer output = {buffer, *size, 0};
    ZSTD_inBuffer *packed = &input->packed;
    while (output.pos < output.size) {
        if (packed->pos == packed->size) {
            *packed = (ZSTD_inBuffer){input->window + WINDOW_BYTES, WINDOW_BYTES, 0};
            if (!fetch(input, input->window + WINDOW_BYTES, &packed->size, error))
                return false;
        }
        if (!packed->size && !input->is_in_frame)
            break;
        size_t before = output.pos;
        size_t result = ZSTD_decompressStream(input->zstd, &output, packed);
        if (!check_zstd(result, error))
            return false;
        input->is_in_frame = result != 0;
        if (!packed->size && input->is_in_frame && output.pos == before)
            return PYU_FAIL_DAMAGED(error, "its compressed samples stop short");
    }
    *size = output.pos;
    return poll(input, error);
}

bool pyu_input_refill(pyu_input *input, pyu_error *error) {
    size_t left = (size_t)(input->stop - input->at), more = WINDOW_BYTES - left;
    memmove(input->window, input->at, left);
    input->at = input->window;
    input->stop = input->window + left;
    if (!(input->zstd ? unpack : fetch)(input, input->window + left, &more, error))
        return false;
    input->stop += more;
    return true;
}

bool pyu_input_take(pyu_input *input, void *buffer, size_t size, pyu_error *error) {
    for (size_t done = 0; done < size;) {
        if (input->at == input->stop && !pyu_input_refill(input, error))
            return false;
        size_t step = pyu_min(size - done, (size_t)(input->stop - input->at));
        if (!step)
            return PYU_FAIL_DAMAGED(error, "%s stop short", input->part);
        memcpy((uint8_t *)buffer + done, input->at, step);
        input->at += step;
        done += step;
    }
    return true;
}
