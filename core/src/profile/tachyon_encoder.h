/* Turns runs into sample records. */
#ifndef PYU_PROFILE_TACHYON_ENCODER_H
#define PYU_PROFILE_TACHYON_ENCODER_H

#include "profile/tachyon_tables.h"

/* Locations fill the array's start, innermost first. */
typedef struct pyu_written_stack {
    uint32_t locations[PYU_TACHYON_MAX_DEPTH];
    size_t depth;
} pyu_written_stack;

typedef struct pyu_written_thread {
    uint32_t node; /* of its last sample */
    uint64_t time;
} pyu_written_thread;

typedef struct pyu_encoder {
    const pyu_profile_view *view;
    pyu_tables tables;
    pyu_written_thread *threads;
    uint8_t status;

    uint32_t thread; /* the one that the next three are of, or PYU_NONE */
    pyu_written_stack stack;
    pyu_bytes repeats; /* held back until their count is known */
    uint64_t repeat_count;

    uint64_t run_done; /* samples of the current run that are encoded */
    uint64_t samples, duration;
    pyu_bytes records; /* the result, which the caller empties */
} pyu_encoder;

/* It must be freed after a failure too. `status` goes into every sample. */
bool pyu_encoder_start(pyu_encoder *encoder, const pyu_profile_view *view, uint8_t status,
                       pyu_error *error);
/* Encodes a bounded part of a run. Call it again with that run until `run_done` is back at 0. */
bool pyu_encoder_step(pyu_encoder *encoder, const pyu_run *run, pyu_error *error);
bool pyu_encoder_flush(pyu_encoder *encoder, pyu_error *error);
void pyu_encoder_free(pyu_encoder *encoder);

#endif
