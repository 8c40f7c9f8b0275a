/* Sampling a scene. */
#ifndef TICKING_H
#define TICKING_H

#include "harness.h"
#include "sampling/ticker.h"

pyu_ticker *start_ticker(scene *s);
/* Reads and records. */
pyu_tick take_tick(pyu_ticker *ticker, bool stopped);
/* Destroys the ticker. The caller owns the profile. */
pyu_profile *finish_ticker(pyu_ticker *ticker);

/* As stack_text. */
const char *count_text(scene *s, const pyu_profile *profile, const pyu_count *count);
uint64_t samples_of(scene *s, const pyu_profile *profile, const char *stack);

#endif
