/* Adds a file's sample records to a profile. */
#ifndef PYU_PROFILE_TACHYON_DECODER_H
#define PYU_PROFILE_TACHYON_DECODER_H

#include "profile/profile.h"
#include "profile/tachyon_input.h"

/* What the rest of the file says of the records. */
typedef struct pyu_record_facts {
    uint64_t samples, threads;
    uint64_t interval;         /* in microseconds */
    const uint32_t *locations; /* by frame */
    size_t frame_count;
} pyu_record_facts;

/* Reads the input's part to its end. */
bool pyu_decode_records(pyu_input *input, const pyu_record_facts *facts, pyu_profile *profile,
                        pyu_error *error);

#endif
