/* Sampling a scene. */
#ifndef COLLECTING_H
#define COLLECTING_H

#include "harness.h"
#include "sampler/collector.h"

pyu_collector *start_collector(scene *s);
/* Reads and records. */
pyu_tick take_tick(pyu_collector *collector, bool stopped);
/* Destroys the collector. The caller owns the profile. */
pyu_profile *finish_collector(pyu_collector *collector);

/* As stack_text. */
const char *count_text(scene *s, const pyu_profile *profile, const pyu_count *count);
uint64_t samples_of(scene *s, const pyu_profile *profile, const char *stack);

#endif
