/* Makes each allocation fail in turn. The linker sends the library's allocations here. */
#ifndef ALLOCATIONS_H
#define ALLOCATIONS_H

#include "pyunwind.h"

/* Does the same work on every call, frees all that it made, and mixes its results into `digest`. */
typedef bool (*exercise)(void *context, uint64_t *digest, pyu_error *error);

long live_allocations(void);
void digest_bytes(uint64_t *digest, const void *data, size_t size);

/* Fails each allocation alone, and then with all that follow it. The exercise must report each
 * failure and leak nothing. Returns how many allocations it makes; or 0, having printed a fault. */
size_t fail_each_allocation(exercise run, void *context);

#endif
