/* What pyunwind.h promises of its results, whatever the input. The Python above relies on these. */
#ifndef CHECKS_H
#define CHECKS_H

#include "pyunwind.h"

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
_Noreturn void check_failed(const char *file, int line, const char *condition);

/* Returns `ok`. Bad input is never a reason for a fatal error. */
bool check_outcome(bool ok, const pyu_error *error);
/* NULL, or UTF-8 with a terminator. */
void check_message(const char *message);
void check_catalog(const pyu_catalog *catalog);
void check_optional_string(const pyu_catalog *catalog, uint32_t string);
void check_frames(const pyu_catalog *catalog, const uint32_t *frames, size_t count);
void check_variables(const pyu_catalog *catalog, const pyu_variable *variables, size_t count,
                     size_t frame_count);
/* Returns its number of samples. */
uint64_t check_profile(const pyu_profile *profile);

#endif
