#include "objects/variables.h"

#include "objects/containers.h"
#include "objects/dict.h"

enum { MAX_NAMES = 1 << 16, CO_OPTIMIZED = 1, CO_FAST_CELL = 0x40, CO_FAST_FREE = 0x80 };

typedef struct walk {
    pyu_object_reader *objects;
    pyu_classifier *classifier;
    pyu_variable_visitor visit;
    void *context;
    uint64_t code;
    uint64_t slot; /* the address of the next one */
    bool is_namespace;
} walk;

/* From 3.12 a cell's slot can hold a plain value while an inlined comprehension borrows it. A core
 * may lack the name of the cell type, so its size tells. */
static bool open_cell(walk *self, uint64_t *object, pyu_error *error) {
    const pyu_layout *layout = self->objects->layout;
    pyu_class class;
    uint64_t inside = 0;
    if (!pyu_class_of(self->classifier, *object, &class, error))
        return !pyu_error_is_fatal(error);
    if (class.kind != PYU_KIND_INSTANCE || (class.type.flags & PYU_TYPE_HEAP) ||
        class.type.basic_size != layout->cell_contents + (int64_t)sizeof inside)
        return true;
    if (!pyu_read_member(self->objects, *object, layout->cell_contents, &inside, error))
        return !pyu_error_is_fatal(error);
    *object = inside;
    return true;
}

/* The next slots, whose names are in a tuple of the code. `kinds` is 0, or has a byte for each. */
static bool visit_slots(walk *self, int32_t names_field, uint64_t kinds, uint8_t kind,
                        pyu_error *error) {
    pyu_object_reader *objects = self->objects;
    uint64_t tuple = 0;
    pyu_sequence names;
    if (!pyu_has(names_field))
        return true;
    if (!pyu_read_member(objects, self->code, names_field, &tuple, error) ||
        !pyu_locate_sequence(objects, tuple, &names, error))
        return false;
    for (uint64_t i = 0; i < pyu_min(names.count, MAX_NAMES); i++) {
        pyu_frame_variable variable = {.in_namespace = self->is_namespace};
        if (!pyu_sequence_item(objects, &names, i, &variable.name, error) ||
            !pyu_read_member(objects, self->slot, 0, &variable.value, error) ||
            (kinds && !pyu_read_part(objects, kinds + i, &kind, 1, error)))
            return false;
        self->slot += sizeof variable.value;
        variable.value &= ~(uint64_t)objects->layout->ref_tag_mask;
        if (self->is_namespace && (kind & CO_FAST_FREE)) /* a class body only passes it on */
            continue;
        bool is_cell = variable.value && (kind & (CO_FAST_CELL | CO_FAST_FREE));
        if ((is_cell && !open_cell(self, &variable.value, error)) ||
            !self->visit(self->context, &variable, error))
            return false;
    }
    return true;
}

static bool visit_namespace(walk *self, uint64_t frame, pyu_error *error) {
    pyu_object_reader *objects = self->objects;
    pyu_frame_variable variable = {.in_namespace = true};
    uint64_t dict = 0;
    pyu_items items;
    if (!pyu_read_member(objects, frame, objects->layout->frame_namespace, &dict, error) ||
        !pyu_dict_items(objects, dict, &items, error))
        return false;
    items.count = pyu_min(items.count, MAX_NAMES);
    while (pyu_items_next(objects, &items, &variable.name, &variable.value, error)) {
        if (!variable.name)
            return true;
        if (!self->visit(self->context, &variable, error))
            break;
    }
    return false;
}

bool pyu_visit_variables(pyu_classifier *classifier, uint64_t frame, pyu_variable_visitor visit,
                         void *context, pyu_error *error) {
    pyu_object_reader *objects = classifier->objects;
    const pyu_layout *layout = objects->layout;
    walk self = {objects, classifier, visit, context,
                 .slot = frame + (uint64_t)layout->frame_locals};
    uint64_t kinds = 0;
    uint64_t kind_count = 0;
    uint32_t flags = 0;
    if (!pyu_read_member(objects, frame, layout->frame_code, &self.code, error))
        return false;
    self.code &= ~(uint64_t)layout->ref_tag_mask;
    if (!pyu_read_part(objects, self.code + (uint64_t)layout->code_flags, &flags, sizeof flags,
                       error) ||
        !pyu_read_member(objects, self.code, layout->code_local_kinds, &kinds, error) ||
        (kinds &&
         !pyu_locate_bytes(objects, kinds, &kinds, &kind_count, "the table of variables", error)))
        return false;
    self.is_namespace = !(flags & CO_OPTIMIZED);
    return visit_slots(&self, layout->code_local_names, kinds, 0, error) &&
           (!self.is_namespace || visit_namespace(&self, frame, error)) &&
           visit_slots(&self, layout->code_cell_names, 0, CO_FAST_CELL, error) &&
           visit_slots(&self, layout->code_free_names, 0, CO_FAST_FREE, error);
}
