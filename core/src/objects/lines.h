/* The three formats of a code object's line table. */
#ifndef PYU_OBJECTS_LINES_H
#define PYU_OBJECTS_LINES_H

#include "base/array.h"
#include "layout/layout.h"

/* The encoding of 3.11 and later. */
enum { PYU_ONE_LINE_FORM = 10, PYU_NO_COLUMNS_FORM = 13, PYU_LONG_FORM, PYU_NO_LOCATION_FORM };
enum { PYU_ENTRY_START = 0x80, PYU_VARINT_MORE = 0x40 };

/* The instructions from the end of the previous run up to `end`, in two-byte units. */
typedef struct pyu_line_run {
    uint32_t end;
    int32_t line; /* or PYU_NO_LINE */
} pyu_line_run;

typedef PYU_ARRAY(pyu_line_run) pyu_lines;

/* Takes any bytes: a table that is cut short covers less. False when memory runs out. */
bool pyu_lines_decode(pyu_line_format format, const uint8_t *table, size_t size, int32_t first_line,
                      pyu_lines *lines);
int32_t pyu_lines_find(const pyu_lines *lines, uint32_t unit);

#endif
