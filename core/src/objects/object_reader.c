#include "objects/object_reader.h"

enum { MAX_WORD_DIGITS = 3, MAX_LOG2_DIGITS = 40, NEGATIVE_SIGN = 2 };

pyu_object_reader pyu_object_reader_open(const pyu_target *target, const pyu_layout *layout) {
    pyu_object_reader objects = {.layout = layout, .reader = pyu_memory_reader_open(target, true)};
    pyu_memory_reader_restart(&objects.reader, true);
    return objects;
}

void pyu_object_reader_free(pyu_object_reader *objects) {
    pyu_memory_reader_free(&objects->reader);
}

bool pyu_read_field(pyu_object_reader *objects, uint64_t address, int32_t offset, uint64_t *word,
                    const char *what, pyu_error *error) {
    *word = 0;
    objects->fields_read++;
    return !pyu_has(offset) ||
           pyu_read_word(&objects->reader, address + (uint64_t)offset, word, what, error);
}

bool pyu_read_type(pyu_object_reader *objects, uint64_t address, pyu_type *type, pyu_error *error) {
    if (!pyu_is_pointer(address))
        return pyu_fail_corrupt(error, "the type", address, "is not a type");
    pyu_type *known = &objects->static_types[address * 0x9e3779b97f4a7c15U >> 60];
    if (known->address == address) {
        *type = *known;
        return true;
    }
    const pyu_layout *layout = objects->layout;
    uint8_t copy[PYU_MAX_EXTENT];
    if (!pyu_read(&objects->reader, address, copy, (size_t)layout->type_extent, "the type", error))
        return false;
    *type = (pyu_type){
        .address = address,
        .flags = pyu_load_word(copy, layout->type_flags),
        .basic_size = (int64_t)pyu_load_word(copy, layout->type_basic_size),
        .item_size = (int64_t)pyu_load_word(copy, layout->type_item_size),
        .dict_offset = (int64_t)pyu_load_word(copy, layout->type_dict_offset),
    };
    if (!(type->flags & PYU_TYPE_HEAP))
        *known = *type;
    return true;
}

bool pyu_read_type_of(pyu_object_reader *objects, uint64_t object, pyu_type *type,
                      pyu_error *error) {
    uint64_t address = 0;
    return pyu_read_field(objects, object, objects->layout->object_type, &address, "the object",
                          error) &&
           pyu_read_type(objects, address, type, error);
}

bool pyu_is_instance(pyu_object_reader *objects, uint64_t object, uint64_t class, bool *is,
                     pyu_error *error) {
    uint64_t type = 0;
    if (!pyu_read_member(objects, object, objects->layout->object_type, &type, error))
        return false;
    for (int i = 0; type && type != class && i < PYU_MAX_BASES; i++) {
        if (!pyu_read_field(objects, type, objects->layout->type_base, &type, "the type", error))
            return false;
    }
    *is = class && type == class;
    return true;
}

bool pyu_read_object(pyu_object_reader *objects, uint64_t address, pyu_type_flag flag,
                     int32_t extent, uint8_t copy[PYU_MAX_EXTENT], const char *what,
                     pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    size_t size = pyu_max((size_t)extent, (size_t)layout->object_extent);
    if (!pyu_read(&objects->reader, address, copy, size, what, error))
        return false;
    pyu_type type;
    if (!pyu_read_type(objects, pyu_load_word(copy, layout->object_type), &type, error))
        return !pyu_error_is_fatal(error) && pyu_fail_corrupt(error, what, address, "has no type");
    return (type.flags & flag) || pyu_fail_corrupt(error, what, address, "has the wrong type");
}

bool pyu_locate_int(pyu_object_reader *objects, uint64_t address, pyu_int *number,
                    pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    uint8_t copy[PYU_MAX_EXTENT];
    if (!pyu_read_object(objects, address, PYU_TYPE_INT, layout->int_extent, copy, "the int",
                         error))
        return false;
    uint64_t tag = pyu_load_word(copy, layout->int_tag);
    int32_t shift = layout->int_tag_shift; /* 0 before 3.12, where the tag is a signed count */
    number->digits = address + (uint64_t)layout->int_digits;
    number->negative = shift ? tag & NEGATIVE_SIGN : tag >> 63;
    number->count = shift ? tag >> shift : number->negative ? -tag : tag;
    return number->count >> MAX_LOG2_DIGITS == 0 ||
           pyu_fail_corrupt(error, "the int", address, "is out of range");
}

bool pyu_read_unsigned(pyu_object_reader *objects, uint64_t address, uint64_t *value,
                       pyu_error *error) {
    pyu_int number;
    if (!pyu_locate_int(objects, address, &number, error))
        return false;
    if (number.count > MAX_WORD_DIGITS || number.negative)
        return pyu_fail_corrupt(error, "the int", address, "is out of range");
    uint32_t digits[MAX_WORD_DIGITS] = {0};
    if (!pyu_read(&objects->reader, number.digits, digits, number.count * sizeof *digits, "the int",
                  error))
        return false;
    if (digits[2] >> (64 - 2 * PYU_DIGIT_BITS))
        return pyu_fail_corrupt(error, "the int", address, "is out of range");
    *value = digits[0] | (uint64_t)digits[1] << PYU_DIGIT_BITS |
             (uint64_t)digits[2] << 2 * PYU_DIGIT_BITS;
    return true;
}

bool pyu_locate_bytes(pyu_object_reader *objects, uint64_t address, uint64_t *data, uint64_t *size,
                      const char *what, pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    uint8_t copy[PYU_MAX_EXTENT];
    if (!pyu_read_object(objects, address, PYU_TYPE_BYTES, layout->var_extent, copy, what, error))
        return false;
    *data = address + (uint64_t)layout->bytes_data;
    *size = pyu_load_word(copy, layout->var_length);
    return true;
}
