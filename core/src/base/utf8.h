/* Text as a catalog has it: UTF-8 in the shortest form, with lone surrogates allowed. */
#ifndef PYU_BASE_UTF8_H
#define PYU_BASE_UTF8_H

#include "pyunwind.h"

bool pyu_is_utf8(const uint8_t *text, size_t size);

#endif
