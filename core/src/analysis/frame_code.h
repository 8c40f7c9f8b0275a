/* A frame's place in its bytecode, and its value stack. */
#ifndef PYU_ANALYSIS_FRAME_CODE_H
#define PYU_ANALYSIS_FRAME_CODE_H

#include "unwind/code_cache.h"

typedef struct pyu_frame_code {
    const pyu_code *code; /* good until the cache's next lookup */
    uint64_t bytecode;
    int32_t unit; /* -1 before the first instruction */
    uint64_t values,
        value_count; /* all the room for values; a running frame does not say how much is in use */
    uint8_t copy[PYU_MAX_EXTENT]; /* of the frame */
} pyu_frame_code;

bool pyu_read_frame_code(pyu_code_cache *codes, uint64_t frame, pyu_frame_code *at,
                         pyu_error *error);
/* Whether the frame may have called a method of this name since it came to `first_line`. If that
 * cannot be told, the answer is yes. */
bool pyu_has_passed_call(pyu_code_cache *codes, uint64_t frame, const char *method,
                         int32_t first_line, bool *has, pyu_error *error);

#endif
