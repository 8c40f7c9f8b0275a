#include "base/interner.h"

#include "base/error.h"

#include <string.h>

#define MAX_TEXT_BYTES ((size_t)1 << 30)

uint64_t pyu_hash_bytes(uint64_t seed, const void *data, size_t size) {
    const uint8_t *bytes = data;
    uint64_t hash = seed ^ size;
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        if (size - at >= 8)
            memcpy(&word, bytes + at, 8);
        else
            memcpy(&word, bytes + at, size - at);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 29;
    }
    return hash;
}

static bool string_equals(const pyu_interner *interner, uint32_t index, const void *text,
                          size_t size) {
    const uint64_t *start = &interner->string_starts.items[index];
    return start[1] - start[0] == size &&
           (size == 0 || memcmp(interner->text.items + *start, text, size) == 0);
}

bool pyu_intern_string(pyu_interner *interner, const void *text, size_t size, uint32_t *index,
                       pyu_error *error) {
    uint64_t hash = pyu_hash_bytes(0, text, size);
    uint64_t collisions = 0;
    while ((*index = pyu_map_get(&interner->string_index, hash, collisions)) != PYU_NONE) {
        if (string_equals(interner, *index, text, size))
            return true;
        collisions++;
    }
    if (size > MAX_TEXT_BYTES - interner->text.count)
        return PYU_FAIL(error, PYU_LIMIT, 0, "the names are past the limit of 1 GiB in all");

    size_t count = interner->string_index.count;
    if (!PYU_RESERVE(interner->string_starts, count + 2) ||
        !PYU_RESERVE(interner->text, interner->text.count + size) ||
        !pyu_map_put(&interner->string_index, hash, collisions, count))
        return PYU_FAIL_MEMORY(error);
    interner->string_starts.items[count] = interner->text.count;
    (void)pyu_bytes_append(&interner->text, text, size);
    interner->string_starts.items[count + 1] = interner->text.count;
    interner->string_starts.count = count + 2;
    *index = (uint32_t)count;
    return true;
}

bool pyu_intern_location(pyu_interner *interner, pyu_location location, uint32_t *index,
                         pyu_error *error) {
    uint64_t names = (uint64_t)location.function << 32 | location.file;
    uint64_t place = (uint64_t)location.kind << 32 | (uint32_t)location.line;
    *index = pyu_map_get(&interner->location_index, names, place);
    if (*index != PYU_NONE)
        return true;
    size_t count = interner->locations.count;
    if (!PYU_RESERVE(interner->locations, count + 1) || !PYU_RESERVE(interner->codes, count + 1) ||
        !pyu_map_put(&interner->location_index, names, place, count))
        return PYU_FAIL_MEMORY(error);
    interner->locations.items[interner->locations.count++] = location;
    interner->codes.items[interner->codes.count++] = 0;
    *index = (uint32_t)count;
    return true;
}

void pyu_note_code(pyu_interner *interner, uint32_t location, uint64_t code) {
    uint64_t *known = &interner->codes.items[location];
    *known = *known == 0 || *known == code ? code : PYU_SEVERAL_CODES;
}

/* Whether the string is `end`, or ends in `separator` and then that. */
static bool ends_with(const pyu_interner *interner, uint32_t string, char separator,
                      const char *end) {
    const uint64_t *starts = &interner->string_starts.items[string];
    size_t size = starts[1] - starts[0];
    size_t length = strlen(end);
    if (size < length)
        return false;
    const char *text = (const char *)interner->text.items + starts[1] - length;
    return memcmp(text, end, length) == 0 && (size == length || text[-1] == separator);
}

bool pyu_location_is_in(const pyu_interner *interner, uint32_t location, const char *file,
                        const char *function) {
    const pyu_location *at = &interner->locations.items[location];
    return ends_with(interner, at->function, '.', function) &&
           ends_with(interner, at->file, '/', file);
}

pyu_catalog pyu_interner_catalog(const pyu_interner *interner) {
    static const uint64_t no_strings[] = {0};
    return (pyu_catalog){
        .text = interner->text.items ? (const char *)interner->text.items : "",
        .string_starts = interner->string_index.count ? interner->string_starts.items : no_strings,
        .string_count = interner->string_index.count,
        .locations = interner->locations.items,
        .location_count = interner->locations.count,
        .codes = interner->codes.items,
    };
}

void pyu_interner_free(pyu_interner *interner) {
    free(interner->text.items);
    free(interner->string_starts.items);
    free(interner->locations.items);
    free(interner->codes.items);
    pyu_map_clear(&interner->string_index);
    pyu_map_clear(&interner->location_index);
}
