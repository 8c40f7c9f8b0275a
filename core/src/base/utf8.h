/* Text as a catalog has it: UTF-8 in the shortest form, with lone surrogates allowed. */
#ifndef PYU_BASE_UTF8_H
#define PYU_BASE_UTF8_H

#include "pyunwind.h"

bool pyu_is_utf8(const uint8_t *text, size_t size);

enum { PYU_MAX_UTF8_BYTES = 4 };

/* Returns how many bytes it wrote. */
size_t pyu_encode_utf8(uint32_t point, uint8_t *out);

#endif
