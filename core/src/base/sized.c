#include "base/sized.h"

#include "base/array.h"

enum { MAX_SIZE = 4096 };

bool pyu_check_size(size_t given_size, size_t first_size, const char *type, pyu_error *error) {
    return (given_size >= first_size && given_size <= MAX_SIZE &&
            given_size % sizeof(size_t) == 0) ||
           PYU_FAIL(error, PYU_BAD_ARGUMENT, 0, "struct_size is %zu, and must be sizeof(%s)",
                    given_size, type);
}

bool pyu_copy_sized(void *copy, size_t size, const void *given, size_t first_size, const char *type,
                    pyu_error *error) {
    memset(copy, 0, size);
    if (!given)
        return true;
    size_t given_size = *(const size_t *)given;
    if (!pyu_check_size(given_size, first_size, type, error))
        return false;
    for (size_t at = size; at < given_size; at++) {
        if (((const uint8_t *)given)[at])
            return PYU_FAIL(error, PYU_UNSUPPORTED, 0,
                            "the %s sets a member that needs a newer libpyunwind", type);
    }
    memcpy(copy, given, pyu_min(given_size, size));
    return true;
}
