#include "objects/descriptors.h"

enum { MAX_STATIC_TYPES = 1024, MAX_DRIFT = 1 << 14 };

typedef struct member_definition { /* PyMemberDef, which is in the stable ABI */
    uint64_t name;
    uint32_t type;
    uint64_t offset;
} member_definition;

/* By PyMemberDef's type. Those of size 0 are not read. */
static const struct member_format {
    uint8_t kind, size;
} formats[] = {
    [0] = {PYU_MEMBER_SIGNED, 2},         [1] = {PYU_MEMBER_SIGNED, 4},
    [2] = {PYU_MEMBER_SIGNED, 8},         [4] = {PYU_MEMBER_DOUBLE, 8},
    [6] = {PYU_MEMBER_OBJECT_OR_NONE, 8}, [9] = {PYU_MEMBER_UNSIGNED, 1},
    [10] = {PYU_MEMBER_UNSIGNED, 2},      [11] = {PYU_MEMBER_UNSIGNED, 4},
    [12] = {PYU_MEMBER_UNSIGNED, 8},      [14] = {PYU_MEMBER_BOOL, 1},
    [16] = {PYU_MEMBER_OBJECT, 8},        [17] = {PYU_MEMBER_SIGNED, 8},
    [18] = {PYU_MEMBER_UNSIGNED, 8},      [19] = {PYU_MEMBER_SIGNED, 8},
};

/* Whether the record of the type with this number, which counts from 1, is at that address. */
static bool is_record(pyu_object_reader *objects, uint64_t record, uint64_t number, uint64_t *type,
                      pyu_error *error) {
    uint64_t found = 0;
    return pyu_read_member(objects, record, 0, type, error) && pyu_is_pointer(*type) &&
           pyu_read_member(objects, *type, objects->layout->type_subclasses, &found, error) &&
           found == number;
}

bool pyu_find_class_dict(pyu_object_reader *objects, uint64_t interpreter, uint64_t type,
                         uint64_t *dict, pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    uint64_t number = 0;
    if (!pyu_read_member(objects, type, layout->type_dict, dict, error) ||
        (!*dict && !pyu_read_member(objects, type, layout->type_subclasses, &number, error)))
        return false;
    if (*dict)
        return true;
    if (!pyu_has(layout->static_types) || number - 1 >= MAX_STATIC_TYPES)
        return pyu_fail_corrupt(error, "the class", type, "has no dict");
    uint64_t stride = (uint64_t)layout->static_type_stride;
    const int32_t tables[] = {layout->static_types, layout->static_extension_types};
    /* The tables are not published, and move between patch releases: search from the usual place.
     */
    error->status = PYU_OK;
    for (uint64_t step = 0; step < MAX_DRIFT && !pyu_error_is_fatal(error); step++) {
        uint64_t drift = (step % 2 ? ~(step / 2) : step / 2) * sizeof *dict;
        for (size_t i = 0; i < PYU_COUNT_OF(tables) && pyu_has(tables[i]); i++) {
            uint64_t first = interpreter + (uint64_t)tables[i] + drift;
            uint64_t record = first + (number - 1) * stride;
            uint64_t owner = 0;
            if (pyu_read_member(objects, record, 0, &owner, error) && owner == type &&
                is_record(objects, first, 1, &owner, error) &&
                is_record(objects, first + stride, 2, &owner, error))
                return pyu_read_member(objects, record, layout->static_type_dict, dict, error);
        }
    }
    return !pyu_error_is_fatal(error) && pyu_fail_corrupt(error, "the class", type, "has no dict");
}

bool pyu_read_declared_member(pyu_object_reader *objects, uint64_t descriptor, uint64_t object,
                              pyu_member *member, pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    uint64_t owner = 0;
    uint64_t place = 0;
    bool applies = false;
    member_definition definition;
    *member = (pyu_member){.kind = PYU_MEMBER_UNKNOWN};
    if (!pyu_read_member(objects, descriptor, layout->member_owner, &owner, error) ||
        !pyu_read_member(objects, descriptor, layout->member_definition, &place, error) ||
        !pyu_read_part(objects, place, &definition, sizeof definition, error) ||
        !pyu_is_instance(objects, object, owner, &applies, error))
        return false;
    if (!applies || definition.type >= PYU_COUNT_OF(formats) || !formats[definition.type].size)
        return true;
    struct member_format format = formats[definition.type];
    uint64_t sign = format.kind == PYU_MEMBER_SIGNED ? UINT64_C(1) << (8 * format.size - 1) : 0;
    if (!pyu_read_part(objects, object + definition.offset, &member->bits, format.size, error))
        return false;
    *member = (pyu_member){.bits = (member->bits ^ sign) - sign, .kind = format.kind};
    return true;
}
