#include "base/array.h"

#include <string.h>

bool pyu_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) {
    size_t grown = pyu_max(pyu_max(wanted, 8), *capacity + *capacity / 2);
    if (grown > SIZE_MAX / 2 / item_size)
        return false;
    void *old = NULL;
    memcpy((void *)&old, items, sizeof old);
    void *block = realloc(old, grown * item_size);
    if (!block)
        return false;
    memcpy(items, (const void *)&block, sizeof block);
    *capacity = grown;
    return true;
}

bool pyu_bytes_append(pyu_bytes *bytes, const void *data, size_t size) {
    if (size == 0)
        return true;
    if (!PYU_RESERVE(*bytes, bytes->count + size))
        return false;
    memcpy(bytes->items + bytes->count, data, size);
    bytes->count += size;
    return true;
}
