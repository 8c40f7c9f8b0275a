/* Objects as bounded text like Python's repr, without running any code. */
#ifndef PYU_REPR_REPR_H
#define PYU_REPR_REPR_H

#include "objects/object_reader.h"

typedef struct pyu_printer pyu_printer;

/* `objects` must outlive the printer, and the target must stay stopped. The interpreter only
 * supplies the names of the built-in types, so one printer serves the objects of every interpreter.
 */
bool pyu_printer_create(pyu_object_reader *objects, uint64_t interpreter, pyu_printer **printer,
                        pyu_error *error);
void pyu_printer_destroy(pyu_printer *printer);

/* These append UTF-8, in which lone surrogates take three bytes. What cannot be read is shown as
 * "<unreadable at 0x...>": only a fatal error fails. */
bool pyu_print_value(pyu_printer *printer, uint64_t object, pyu_bytes *out, pyu_error *error);
/* The same, with limits that few values reach. */
bool pyu_print_full_value(pyu_printer *printer, uint64_t object, pyu_bytes *out, pyu_error *error);
/* The qualified name, without the module for a class that Python code defined. */
bool pyu_print_type_name(pyu_printer *printer, uint64_t type, pyu_bytes *out, pyu_error *error);
/* A lone string argument as it is, nothing for no arguments, and else `args` like repr. */
bool pyu_print_exception_message(pyu_printer *printer, uint64_t exception, pyu_bytes *out,
                                 pyu_error *error);

#endif
