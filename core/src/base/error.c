#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void pyu_error_set(pyu_error *error, pyu_status status, uint64_t address, const char *format, ...) {
    error->status = status;
    error->address = address;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
