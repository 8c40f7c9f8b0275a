#include "layout/layout.h"

#include "base/array.h"
#include "base/error.h"
#include "target/load.h"

#include <inttypes.h>
#include <stdio.h>

enum { VERSION_PLACE = 8, FREE_THREADED_PLACE = 16 };
enum { ALPHA = 0xa, BETA = 0xb, RELEASE_CANDIDATE = 0xc, FINAL_RELEASE = 0xf };
enum { FIRST_PUBLISHING_MINOR = 13, MAX_STRUCT_SIZE = 1 << 24 };

static const struct build {
    uint32_t minor;
    bool free_threaded;
    const char *marker_symbol, *opcode_kinds, *opcode_caches, *opcode_flows;
} builds[] = {
#define PYU_BUILD(...) {__VA_ARGS__},
#include "layout/tables.inc"
};

enum { BUILD_COUNT = PYU_COUNT_OF(builds) };
#define MEMBER(name) offsetof(pyu_layout, name)

typedef struct row {
    const char *name;
    size_t member;
    int32_t columns[BUILD_COUNT];
} row;

static const row values[] = {
#define PYU_STRUCT(name, ...) {#name, MEMBER(name##_size), {__VA_ARGS__}},
#define PYU_OFFSET(name, owner, width, ...) {#name, MEMBER(name), {__VA_ARGS__}},
#define PYU_NUMBER(name, ...) {#name, MEMBER(name), {__VA_ARGS__}},
#include "layout/tables.inc"
};

static const row published_places[] = {
#define PYU_PUBLISHED(name, ...) {#name, MEMBER(name), {__VA_ARGS__}},
#include "layout/tables.inc"
};

static const struct field {
    const char *name;
    size_t member, owner_size, owner_extent;
    int32_t width;
} fields[] = {
#define PYU_OFFSET(name, owner, width, ...)                                                        \
    {#name, MEMBER(name), MEMBER(owner##_size), MEMBER(owner##_extent), width},
#include "layout/tables.inc"
};

static int32_t *member_at(pyu_layout *layout, size_t member) {
    return (int32_t *)((char *)layout + member);
}

/* Checks each field against its struct, and widens that struct's extent to hold it. */
static bool measure_fields(pyu_layout *layout, pyu_error *error) {
    for (const struct field *field = fields; field < fields + PYU_COUNT_OF(fields); field++) {
        int32_t offset = *member_at(layout, field->member);
        if (!pyu_has(offset))
            continue;
        int32_t size = *member_at(layout, field->owner_size);
        int32_t end = offset + field->width;
        bool copied_whole =
            field->owner_size != MEMBER(runtime_size) && field->owner_size != MEMBER(interp_size);
        if ((pyu_has(size) && end > size) || (copied_whole && end > PYU_MAX_EXTENT))
            return PYU_FAIL(error, PYU_CORRUPT, 0,
                            "the runtime's offsets are damaged: %s, at %d, lies outside its struct",
                            field->name, offset);
        int32_t *extent = member_at(layout, field->owner_extent);
        *extent = end > *extent ? end : *extent;
    }
    return true;
}

static pyu_layout unmeasured_table(size_t column) {
    const struct build *build = &builds[column];
    pyu_layout layout = {
        .version = 3U << 24 | build->minor << 16,
        .free_threaded = build->free_threaded,
        .published = build->minor >= FIRST_PUBLISHING_MINOR,
        .marker_symbol = build->marker_symbol,
        .opcode_kinds = build->opcode_kinds,
        .opcode_caches = build->opcode_caches,
        .opcode_flows = build->opcode_flows,
    };
    for (size_t i = 0; i < PYU_COUNT_OF(values); i++)
        *member_at(&layout, values[i].member) = values[i].columns[column];
    return layout;
}

size_t pyu_layout_count(void) {
    return BUILD_COUNT;
}

pyu_layout pyu_layout_table(size_t index) {
    pyu_layout layout = unmeasured_table(index);
    pyu_error cannot_happen;
    (void)measure_fields(&layout, &cannot_happen);
    return layout;
}

static unsigned release_level(uint32_t version) {
    return version >> 4 & 0xf;
}

bool pyu_is_release_candidate(uint32_t version) {
    return release_level(version) == RELEASE_CANDIDATE;
}

pyu_version_name pyu_name_version(uint32_t version) {
    pyu_version_name name;
    unsigned level = release_level(version);
    char suffix[8] = "";
    if (level != FINAL_RELEASE) {
        const char *stage = level == ALPHA ? "a" : level == BETA ? "b" : "rc";
        (void)snprintf(suffix, sizeof suffix, "%s%u", stage, version & 0xf);
    }
    (void)snprintf(name.text, sizeof name.text, "%u.%u.%u%s", version >> 24, version >> 16 & 0xff,
                   version >> 8 & 0xff, suffix);
    return name;
}

/* CPython freezes its ABI at the first release candidate, yet _Py_DebugOffsets gained fields after
 * 3.13.0rc1. */
static bool has_final_layout(uint32_t version) {
    return release_level(version) == FINAL_RELEASE ||
           (pyu_is_release_candidate(version) && version != 0x030d00c1);
}

static bool find_column(uint32_t version, bool free_threaded, size_t *column, pyu_error *error) {
    pyu_version_name name = pyu_name_version(version);
    if (!has_final_layout(version))
        return PYU_FAIL(error, PYU_UNSUPPORTED, 0,
                        "CPython %s is an early pre-release, whose layout is unknown", name.text);
    uint32_t oldest = 0;
    uint32_t newest = 0;
    for (*column = 0; *column < BUILD_COUNT; ++*column) {
        const struct build *build = &builds[*column];
        if (build->free_threaded != free_threaded)
            continue;
        if (version >> 16 == (3U << 8 | build->minor))
            return true;
        oldest = oldest ? oldest : build->minor;
        newest = build->minor;
    }
    const char *kind = free_threaded ? "free-threaded " : "";
    return PYU_FAIL(error, PYU_UNSUPPORTED, 0,
                    "%sCPython %s is not supported: the known %sversions are 3.%u to 3.%u", kind,
                    name.text, kind, oldest, newest);
}

static void set_version(pyu_layout *layout, uint32_t version) {
    layout->version = version;
    /* After a wait timed out, a gather failed or a shield was cancelled (gh-157213 and others). */
    layout->keeps_old_awaiters = version < 0x030e0800;
}

bool pyu_layout_for_version(uint32_t version, bool free_threaded, pyu_layout *layout,
                            pyu_error *error) {
    size_t column = 0;
    if (!find_column(version, free_threaded, &column, error))
        return false;
    *layout = pyu_layout_table(column);
    set_version(layout, version);
    return true;
}

bool pyu_is_debug_offsets(const uint8_t *copy) {
    if (memcmp(copy, "xdebugpy", 8) != 0)
        return false;
    uint64_t major = pyu_load_word(copy, VERSION_PLACE) >> 24;
    return major >= 3 && major <= 9 && pyu_load_word(copy, FREE_THREADED_PLACE) <= 1;
}

bool pyu_layout_from_debug_offsets(const uint8_t copy[PYU_DEBUG_OFFSETS_SIZE], pyu_layout *layout,
                                   pyu_error *error) {
    uint32_t version = (uint32_t)pyu_load_word(copy, VERSION_PLACE);
    size_t column = 0;
    if (!find_column(version, pyu_load_word(copy, FREE_THREADED_PLACE), &column, error))
        return false;
    *layout = unmeasured_table(column);
    set_version(layout, version);
    if (!layout->published)
        return PYU_FAIL(error, PYU_CORRUPT, 0,
                        "the runtime's offsets are damaged: they name a version that has none");
    for (size_t i = 0; i < PYU_COUNT_OF(published_places); i++) {
        const row *place = &published_places[i];
        if (!pyu_has(place->columns[column]))
            continue;
        uint64_t value = pyu_load_word(copy, place->columns[column]);
        if (value > MAX_STRUCT_SIZE)
            return PYU_FAIL(error, PYU_CORRUPT, 0,
                            "the runtime's offsets are damaged: %s is %" PRIu64, place->name,
                            value);
        *member_at(layout, place->member) = (int32_t)value;
    }
    return measure_fields(layout, error);
}
