#include "objects/str.h"

#include "base/utf8.h"

#include <inttypes.h>

enum { BATCH_BYTES = 4096, MAX_CODE_POINT = 0x10ffff };

bool pyu_locate_str(pyu_object_reader *objects, uint64_t address, pyu_str *str, const char *what,
                    pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    uint8_t copy[PYU_MAX_EXTENT];
    /* Not the whole extent: a short ASCII string ends before that. */
    int32_t header = (int32_t)pyu_max((uint64_t)layout->str_length + 8, //
                                      (uint64_t)layout->str_state + 4);
    if (!pyu_read_object(objects, address, PYU_TYPE_STR, header, copy, what, error))
        return false;
    uint32_t state = (uint32_t)pyu_load_int(copy, layout->str_state);
    str->width = state >> layout->str_kind_shift & 7;
    str->length = pyu_load_word(copy, layout->str_length);
    if ((str->width != 1 && str->width != 2 && str->width != 4) || str->length >> 48)
        return pyu_fail_corrupt(error, what, address, "is not a valid string");
    if (!(state >> layout->str_compact_shift & 1)) /* an instance of a subclass */
        return pyu_read_field(objects, address, layout->str_data, &str->data, what, error);
    bool ascii = state >> layout->str_ascii_shift & 1;
    str->data = address + (uint64_t)(ascii ? layout->str_ascii_data : layout->str_data);
    return true;
}

bool pyu_read_str(pyu_object_reader *objects, const pyu_str *str, uint64_t count, pyu_bytes *utf8,
                  const char *what, pyu_error *error) {
    uint8_t batch[BATCH_BYTES];
    for (uint64_t done = 0; done < count;) {
        size_t part = pyu_min(count - done, sizeof batch / str->width);
        if (!pyu_read(&objects->reader, str->data + done * str->width, batch, part * str->width,
                      what, error))
            return false;
        if (!PYU_RESERVE(*utf8, utf8->count + part * PYU_MAX_UTF8_BYTES) || !utf8->items)
            return PYU_FAIL_MEMORY(error);
        for (size_t i = 0; i < part; i++) {
            uint32_t point = 0;
            memcpy(&point, batch + i * str->width, str->width);
            if (point > MAX_CODE_POINT)
                return pyu_fail_corrupt(error, what, str->data, "is not a valid string");
            utf8->count += pyu_encode_utf8(point, utf8->items + utf8->count);
        }
        done += part;
    }
    return true;
}

bool pyu_intern_str(pyu_object_reader *objects, const pyu_str *str, pyu_interner *interner,
                    uint32_t *index, const char *what, pyu_error *error) {
    if (str->length > PYU_MAX_NAME_LENGTH)
        return PYU_FAIL(error, PYU_LIMIT, str->data,
                        "%s at 0x%" PRIx64 " is past the limit of %d characters", what, str->data,
                        PYU_MAX_NAME_LENGTH);
    pyu_bytes utf8 = {0};
    bool ok = pyu_read_str(objects, str, str->length, &utf8, what, error) &&
              pyu_intern_string(interner, utf8.items, utf8.count, index, error);
    free(utf8.items);
    return ok;
}

bool pyu_str_equals(pyu_object_reader *objects, uint64_t address, const char *ascii, bool *equal,
                    pyu_error *error) {
    *equal = false;
    pyu_str str;
    char text[128];
    if (!pyu_locate_str(objects, address, &str, "the string", error))
        return !pyu_error_is_fatal(error);
    if (str.width != 1 || str.length != strlen(ascii) || str.length > sizeof text)
        return true;
    if (!pyu_read(&objects->reader, str.data, text, str.length, "the string", error))
        return !pyu_error_is_fatal(error);
    *equal = memcmp(text, ascii, str.length) == 0;
    return true;
}
