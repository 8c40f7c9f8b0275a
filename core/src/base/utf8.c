#include "base/utf8.h"

bool pyu_is_utf8(const uint8_t *text, size_t size) {
    static const uint32_t lowest[] = {0, 0x80, 0x800, 0x10000};
    for (size_t at = 0; at < size;) {
        uint32_t code = text[at++];
        if (code < 0x80)
            continue;
        size_t more = code >= 0xf0 ? 3 : code >= 0xe0 ? 2 : 1;
        if (code < 0xc0 || code >= 0xf8 || more > size - at)
            return false;
        code &= 0x3fU >> more;
        for (size_t end = at + more; at < end; at++) {
            if ((text[at] & 0xc0) != 0x80)
                return false;
            code = code << 6 | (text[at] & 0x3fU);
        }
        if (code < lowest[more] || code > 0x10ffff)
            return false;
    }
    return true;
}

size_t pyu_encode_utf8(uint32_t point, uint8_t *out) {
    if (point < 0x80) {
        *out = (uint8_t)point;
        return 1;
    }
    size_t size = point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, point >>= 6)
        out[i] = (uint8_t)(0x80 | (point & 0x3f));
    *out = (uint8_t)(0xff00U >> size | point);
    return size;
}
