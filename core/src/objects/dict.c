#include "objects/dict.h"

#include "objects/str.h"

enum { GENERAL_KEYS = 0, ENTRY_WITH_HASH = 24, ENTRY_WITHOUT_HASH = 16, MAX_LOG2_TABLE = 40 };
/* Bounds the search for a name: no real module, instance or sys.modules comes near it. */
enum { MAX_NAMESPACE_ENTRIES = 1 << 20 };
/* The bytes that open inline values. */
enum { INLINE_CAPACITY = 0, INLINE_SIZE = 1, INLINE_VALID = 3 };

/* From 3.11, instances that share their keys each record the order in which they got them. */
static bool open_order(pyu_object_reader *objects, uint64_t values, pyu_items *items,
                       pyu_error *error) {
    bool is_inline = objects->layout->attribute_format == PYU_ATTRIBUTES_INLINE_VALUES;
    uint8_t header[2];
    if (!pyu_read(&objects->reader, is_inline ? values : values - sizeof header, header,
                  sizeof header, "the dict", error))
        return false;
    if (is_inline) { /* the order follows the values, which can be fewer than the shared keys */
        items->capacity = pyu_min(items->capacity, header[INLINE_CAPACITY]);
        items->count = header[INLINE_SIZE];
        items->order = items->values + header[INLINE_CAPACITY] * sizeof values;
        items->order_step = 1;
    } else { /* the size is two bytes before the values, and the order runs backwards from there */
        items->count = header[0];
        items->order = values - sizeof header - 1;
        items->order_step = -1;
    }
    return true;
}

static bool open_keys(pyu_object_reader *objects, uint64_t keys, uint64_t values, pyu_items *items,
                      pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    uint8_t copy[PYU_MAX_EXTENT];
    if (!pyu_read(&objects->reader, keys, copy, (size_t)layout->keys_extent, "the dict", error))
        return false;
    uint64_t index_bytes = 0;
    if (pyu_has(layout->keys_table_size)) {
        uint64_t slots = pyu_load_word(copy, layout->keys_table_size);
        index_bytes = slots * (slots <= UINT8_MAX ? 1 : slots <= UINT16_MAX ? 2 : 4);
    } else {
        index_bytes =
            UINT64_C(1) << pyu_min(pyu_load_byte(copy, layout->keys_log2_index_bytes), 63);
    }
    bool general = pyu_load_byte(copy, layout->keys_kind) == GENERAL_KEYS;
    *items = (pyu_items){
        .entries = keys + (uint64_t)layout->keys_indices + index_bytes,
        .values = values ? values + (uint64_t)layout->values_start : 0,
        .count = pyu_load_word(copy, layout->keys_count),
        .entry_size = general ? ENTRY_WITH_HASH : ENTRY_WITHOUT_HASH,
    };
    if (index_bytes >> MAX_LOG2_TABLE || items->count > index_bytes)
        return pyu_fail_corrupt(error, "the dict", keys, "has an impossible size");
    items->capacity = items->count;
    return !values || layout->attribute_format == PYU_ATTRIBUTES_DICT ||
           open_order(objects, values, items, error);
}

bool pyu_dict_items(pyu_object_reader *objects, uint64_t dict, pyu_items *items, pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    uint8_t copy[PYU_MAX_EXTENT];
    *items = (pyu_items){0};
    return !dict || (pyu_read_object(objects, dict, PYU_TYPE_DICT, layout->dict_extent, copy,
                                     "the dict", error) &&
                     open_keys(objects, pyu_load_word(copy, layout->dict_keys),
                               pyu_load_word(copy, layout->dict_values), items, error));
}

/* An instance of a managed class has a dict, bare values, or neither. */
static bool find_managed(pyu_object_reader *objects, uint64_t object, const pyu_type *type,
                         uint64_t *dict, uint64_t *values, pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    pyu_memory_reader *reader = &objects->reader;
    uint64_t slot = object - (uint64_t)layout->managed_dict_distance;
    if (!pyu_read_word(reader, slot, dict, "the object", error))
        return false;
    if (layout->attribute_format == PYU_ATTRIBUTES_VALUES_THEN_DICT)
        return pyu_read_word(reader, slot - 8, values, "the object", error);
    if (layout->attribute_format == PYU_ATTRIBUTES_VALUES_OR_DICT) {
        *values = *dict & 1 ? *dict + 1 : 0;
    } else if (!*dict && (type->flags & PYU_TYPE_INLINE_VALUES)) {
        uint8_t header[4];
        uint64_t start = object + (uint64_t)type->basic_size;
        if (!pyu_read(reader, start, header, sizeof header, "the object", error))
            return false;
        *values = header[INLINE_VALID] ? start : 0;
    }
    return true;
}

/* Before 3.12, a subclass of int, tuple or bytes keeps its dict after the items. */
static bool find_trailing(pyu_object_reader *objects, uint64_t object, const pyu_type *type,
                          uint64_t *dict, pyu_error *error) {
    uint64_t count = 0; /* an int's has the int's sign */
    if (!pyu_read_member(objects, object, objects->layout->var_length, &count, error))
        return false;
    uint64_t size =
        (uint64_t)type->basic_size + (count >> 63 ? -count : count) * (uint64_t)type->item_size;
    uint64_t end = object + (size + 7) / 8 * 8;
    return pyu_read_member(objects, end + (uint64_t)type->dict_offset, 0, dict, error);
}

bool pyu_attribute_items(pyu_object_reader *objects, uint64_t object, pyu_items *items,
                         pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    *items = (pyu_items){0};
    if (!object)
        return true;
    pyu_type type;
    if (!pyu_read_type_of(objects, object, &type, error))
        return false;
    uint64_t dict = 0;
    uint64_t values = 0;
    if (layout->attribute_format != PYU_ATTRIBUTES_DICT && (type.flags & PYU_TYPE_MANAGED_DICT)) {
        if (!find_managed(objects, object, &type, &dict, &values, error))
            return false;
    } else if (type.dict_offset < 0) {
        if (!find_trailing(objects, object, &type, &dict, error))
            return false;
    } else if (type.dict_offset > 0 &&
               !pyu_read_word(&objects->reader, object + (uint64_t)type.dict_offset, &dict,
                              "the object", error)) {
        return false;
    }
    if (!values)
        return pyu_dict_items(objects, dict, items, error);
    uint64_t keys = 0;
    return pyu_read_field(objects, type.address, layout->heap_type_keys, &keys, "the type",
                          error) &&
           open_keys(objects, keys, values, items, error);
}

bool pyu_items_next(pyu_object_reader *objects, pyu_items *items, uint64_t *key, uint64_t *value,
                    pyu_error *error) {
    while (items->next < items->count) {
        uint64_t index = items->next++;
        if (items->order) {
            uint8_t entry = 0;
            uint64_t at = items->order + index * (uint64_t)items->order_step;
            if (!pyu_read(&objects->reader, at, &entry, 1, "the dict", error))
                return false;
            index = entry;
        }
        if (index >= items->capacity)
            continue;
        uint64_t pair[2]; /* the end of an entry, whether or not a hash comes first */
        uint64_t address = items->entries + (index + 1) * items->entry_size - sizeof pair;
        if (!pyu_read(&objects->reader, address, pair, sizeof pair, "the dict", error) ||
            (items->values && !pyu_read_word(&objects->reader, items->values + index * 8, &pair[1],
                                             "the dict", error)))
            return false;
        if (pair[0] && pair[1]) {
            *key = pair[0];
            *value = pair[1];
            return true;
        }
    }
    *key = *value = 0;
    return true;
}

static bool find_name(pyu_object_reader *objects, pyu_items *items, const char *name,
                      uint64_t *value, pyu_error *error) {
    items->count = pyu_min(items->count, MAX_NAMESPACE_ENTRIES);
    for (bool found = false; !found;) {
        uint64_t key = 0;
        if (!pyu_items_next(objects, items, &key, value, error))
            return false;
        if (!key)
            break;
        if (!pyu_str_equals(objects, key, name, &found, error))
            return false;
    }
    return true;
}

bool pyu_dict_get(pyu_object_reader *objects, uint64_t dict, const char *name, uint64_t *value,
                  pyu_error *error) {
    pyu_items items;
    return pyu_dict_items(objects, dict, &items, error) &&
           find_name(objects, &items, name, value, error);
}

bool pyu_attribute_get(pyu_object_reader *objects, uint64_t object, const char *name,
                       uint64_t *value, pyu_error *error) {
    pyu_items items;
    return pyu_attribute_items(objects, object, &items, error) &&
           find_name(objects, &items, name, value, error);
}

bool pyu_class_get(pyu_object_reader *objects, uint64_t type, const char *name, uint64_t *value,
                   pyu_error *error) {
    uint64_t dict = 0;
    return pyu_read_field(objects, type, objects->layout->type_dict, &dict, "the type", error) &&
           pyu_dict_get(objects, dict, name, value, error);
}

bool pyu_module_get(pyu_object_reader *objects, uint64_t interpreter, const char *name,
                    uint64_t *module, pyu_error *error) {
    uint64_t modules = 0;
    return pyu_read_field(objects, interpreter, objects->layout->interp_modules, &modules,
                          "the interpreter", error) &&
           pyu_dict_get(objects, modules, name, module, error);
}
