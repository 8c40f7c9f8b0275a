/* One part of a file, plain or compressed, seen through a window of a fixed size. */
#ifndef PYU_PROFILE_TACHYON_INPUT_H
#define PYU_PROFILE_TACHYON_INPUT_H

#include "base/error.h"
#include "base/varint.h"

#include <zstd.h>

typedef struct pyu_input {
    const pyu_tachyon_source *source;
    bool is_big_endian; /* known once the header is read */

    const char *part;         /* such as "its frames", for messages */
    const uint8_t *at, *stop; /* what is left of the window */
    uint64_t offset, end;     /* what is left of the part in the file */
    uint8_t *window;

    ZSTD_DCtx *zstd; /* NULL for a plain part */
    ZSTD_inBuffer packed;
    bool is_in_frame;
} pyu_input;

static inline pyu_input pyu_input_open(const pyu_tachyon_source *source) {
    return (pyu_input){.source = source};
}

#define PYU_FAIL_DAMAGED(error, ...) PYU_FAIL(error, PYU_CORRUPT, 0, "it is damaged: " __VA_ARGS__)

bool pyu_input_read_at(const pyu_input *input, uint64_t offset, void *buffer, size_t size,
                       pyu_error *error);
/* A fixed-width number in the file's byte order. */
uint64_t pyu_input_load(const pyu_input *input, const uint8_t *bytes, size_t size);

bool pyu_input_enter(pyu_input *input, const char *part, uint64_t start, uint64_t end,
                     bool is_compressed, pyu_error *error);
/* Moves the window on. If it is empty afterwards, the part has ended. */
bool pyu_input_refill(pyu_input *input, pyu_error *error);
bool pyu_input_take(pyu_input *input, void *buffer, size_t size, pyu_error *error);
void pyu_input_free(pyu_input *input);

static inline bool pyu_input_number(pyu_input *input, uint64_t *value, pyu_error *error) {
    if (input->stop - input->at < PYU_VARINT_MAX && !pyu_input_refill(input, error))
        return false;
    const uint8_t *next = pyu_varint_get(input->at, input->stop, value);
    if (!next)
        return PYU_FAIL_DAMAGED(error, "a number in %s is cut off or too long", input->part);
    input->at = next;
    return true;
}

static inline bool pyu_input_byte(pyu_input *input, uint8_t *byte, pyu_error *error) {
    if (input->at == input->stop)
        return pyu_input_take(input, byte, 1, error);
    *byte = *input->at++;
    return true;
}

#endif
