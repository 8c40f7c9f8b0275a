#include "profile/tachyon_tables.h"

#include "base/error.h"
#include "base/varint.h"
#include "profile/tachyon_format.h"

#include <string.h>

typedef struct name {
    const char *text;
    size_t size;
} name;

static name name_at(const pyu_catalog *catalog, size_t index) {
    const uint64_t *start = &catalog->string_starts[index];
    return (name){catalog->text + start[0], start[1] - start[0]};
}

static uint8_t *put_signed(uint8_t *to, int64_t value) {
    return pyu_varint_put(to, value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1);
}

static bool add_frame(pyu_tables *tables, uint32_t location, pyu_error *error) {
    name function = {PYU_TACHYON_CUT_MARKER, strlen(PYU_TACHYON_CUT_MARKER)};
    name file = {MARKER_FILE, strlen(MARKER_FILE)};
    int32_t line = NO_POSITION;
    if (location != pyu_tables_cut_marker(tables)) {
        const pyu_location *place = &tables->catalog->locations[location];
        name own_file = name_at(tables->catalog, place->file);
        function = name_at(tables->catalog, place->function);
        file = own_file.size || place->kind == PYU_FRAME_PYTHON ? own_file : file;
        line = place->line == PYU_NO_LINE ? NO_POSITION : place->line;
    }
    uint32_t file_number = 0, function_number = 0;
    if (!pyu_intern_string(&tables->strings, file.text, file.size, &file_number, error) ||
        !pyu_intern_string(&tables->strings, function.text, function.size, &function_number, error))
        return false;
    uint8_t bytes[7 * PYU_VARINT_MAX];
    uint8_t *end = pyu_varint_put(pyu_varint_put(bytes, file_number), function_number);
    /* The line and the column, each with the distance to its end. */
    end = put_signed(put_signed(end, line), 0);
    end = put_signed(put_signed(end, NO_POSITION), 0);
    *end++ = NO_OPCODE;
    return pyu_bytes_append(&tables->frames, bytes, (size_t)(end - bytes)) ||
           PYU_FAIL_MEMORY(error);
}

bool pyu_tables_frame(pyu_tables *tables, uint32_t location, uint32_t *frame, pyu_error *error) {
    while (tables->frame_numbers.count <= location) {
        if (!PYU_PUSH(tables->frame_numbers, PYU_NONE))
            return PYU_FAIL_MEMORY(error);
    }
    uint32_t *number = &tables->frame_numbers.items[location];
    if (*number == PYU_NONE) {
        if (!add_frame(tables, location, error))
            return false;
        *number = tables->frame_count++;
    }
    *frame = *number;
    return true;
}

bool pyu_tables_append_strings(const pyu_tables *tables, pyu_bytes *file) {
    pyu_catalog strings = pyu_interner_catalog(&tables->strings);
    for (size_t i = 0; i < strings.string_count; i++) {
        name string = name_at(&strings, i);
        uint8_t size[PYU_VARINT_MAX];
        if (!pyu_bytes_append(file, size, (size_t)(pyu_varint_put(size, string.size) - size)) ||
            !pyu_bytes_append(file, string.text, string.size))
            return false;
    }
    return true;
}

void pyu_tables_free(pyu_tables *tables) {
    free(tables->frame_numbers.items);
    pyu_interner_free(&tables->strings);
    free(tables->frames.items);
}
