#include "objects/attributes.h"

enum { MAX_SLOTS = 4096 };
enum { MEMBER_SIZE = 40, MEMBER_OFFSET = 16 }; /* PyMemberDef, which is in the stable ABI */

bool pyu_attributes_open(pyu_object_reader *objects, uint64_t object, pyu_attributes *attributes,
                         pyu_error *error) {
    *attributes = (pyu_attributes){.object = object};
    return pyu_read_member(objects, object, objects->layout->object_type, &attributes->next_type,
                           error) &&
           pyu_attribute_items(objects, object, &attributes->items, error);
}

/* A class keeps the names of its own slots in the order of its members. */
static bool enter_next_type(pyu_object_reader *objects, pyu_attributes *self, pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    pyu_type type;
    if (!pyu_read_type(objects, self->next_type, &type, error))
        return false;
    self->next_type = self->next_slot = self->slot_names.count = 0;
    return !(type.flags & PYU_TYPE_HEAP) || type.address == self->hidden_base ||
           self->bases++ >= PYU_MAX_BASES ||
           (pyu_locate_tuple_member(objects, type.address, layout->heap_type_slots,
                                    &self->slot_names, error) &&
            pyu_read_member(objects, type.address, layout->type_members, &self->members, error) &&
            pyu_read_member(objects, type.address, layout->type_base, &self->next_type, error));
}

bool pyu_attributes_next(pyu_object_reader *objects, pyu_attributes *attributes, uint64_t *name,
                         uint64_t *value, pyu_error *error) {
    for (*value = 0; !*value;) {
        if (attributes->next_slot < pyu_min(attributes->slot_names.count, MAX_SLOTS)) {
            uint64_t slot = attributes->next_slot++;
            uint64_t member = attributes->members + slot * MEMBER_SIZE;
            uint64_t offset = 0;
            if (!pyu_sequence_item(objects, &attributes->slot_names, slot, name, error) ||
                !pyu_read_member(objects, member, MEMBER_OFFSET, &offset, error) ||
                !pyu_read_member(objects, attributes->object + offset, 0, value, error))
                return false;
        } else if (!attributes->next_type) {
            return pyu_items_next(objects, &attributes->items, name, value, error);
        } else if (!enter_next_type(objects, attributes, error)) {
            return false;
        }
    }
    return *name || pyu_fail_damaged(error, attributes->object);
}
