/* The stretches of source that a line table of 3.11 or later records. */
#ifndef PYU_OBJECTS_SPANS_H
#define PYU_OBJECTS_SPANS_H

#include "base/array.h"
#include "pyunwind.h"

typedef PYU_ARRAY(pyu_source_span) pyu_spans;

/* Appends those that start on `line` and have columns. Takes any bytes: a table that is cut short
 * covers less. False when memory runs out. */
bool pyu_spans_decode(const uint8_t *table, size_t size, int32_t first_line, int32_t line,
                      pyu_spans *spans);

#endif
