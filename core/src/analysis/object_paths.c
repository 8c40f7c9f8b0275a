/* Names in code, in globals and in attributes are interned, so their addresses are compared. */
#include "analysis/object_paths.h"

#include "objects/attributes.h"
#include "objects/variables.h"

enum { MAX_NAMES = 1 << 14, MAX_ITEMS = 1024, MAX_DEPTH = 5, MAX_BASES = 8 };
enum { MAX_HOPS = 4096, MAX_EXPANSIONS = 256 }; /* of one search */
enum { MAX_WORK = 1 << 21 };                    /* of all searches */

typedef struct search {
    pyu_path_finder *finder;
    pyu_object_reader *objects;
    uint64_t code, target;
    bool with_items;
    uint32_t found;
} search;

void pyu_path_finder_free(pyu_path_finder *finder) {
    free(finder->hops.items);
    free(finder->globals.items);
    pyu_map_clear(&finder->global_by_name);
    pyu_map_clear(&finder->global_by_value);
    pyu_map_clear(&finder->code_names);
}

static bool add_global(pyu_path_finder *self, pyu_global global) {
    size_t index = self->globals.count;
    return PYU_PUSH(self->globals, global) &&
           pyu_map_put(&self->global_by_name, global.namespace, global.name, index) &&
           (pyu_global_holding(self, global.value) ||
            pyu_map_put(&self->global_by_value, global.value, 0, index));
}

static bool learn_namespace(pyu_path_finder *self, uint64_t namespace, pyu_error *error) {
    pyu_object_reader *objects = self->classifier->objects;
    pyu_global global = {.namespace = namespace};
    pyu_items items;
    if (self->work > MAX_WORK || pyu_map_get(&self->global_by_name, namespace, 0) != PYU_NONE)
        return true;
    if (!pyu_map_put(&self->global_by_name, namespace, 0, 0))
        return PYU_FAIL_MEMORY(error);
    if (!pyu_dict_items(objects, namespace, &items, error))
        return false;
    items.count = pyu_min(items.count, MAX_NAMES);
    self->work += items.count;
    while (pyu_items_next(objects, &items, &global.name, &global.value, error)) {
        if (!global.name)
            return true;
        if (!add_global(self, global))
            return PYU_FAIL_MEMORY(error);
    }
    return false;
}

static bool learn_main(pyu_path_finder *self, pyu_error *error) {
    pyu_object_reader *objects = self->classifier->objects;
    uint64_t module = 0;
    uint64_t namespace = 0;
    pyu_type type;
    self->has_main = true;
    return pyu_module_get(objects, self->classifier->interpreter, "__main__", &module, error) &&
           pyu_read_type_of(objects, module, &type, error) &&
           pyu_read_member(objects, module + (uint64_t)type.dict_offset, 0, &namespace, error) &&
           learn_namespace(self, namespace, error);
}

bool pyu_learn_globals(pyu_path_finder *finder, uint64_t frame, pyu_error *error) {
    pyu_object_reader *objects = finder->classifier->objects;
    uint64_t namespace = 0;
    if ((!pyu_read_member(objects, frame, objects->layout->frame_globals, &namespace, error) ||
         !learn_namespace(finder, namespace, error)) &&
        pyu_error_is_fatal(error))
        return false;
    return finder->has_main || learn_main(finder, error) || !pyu_error_is_fatal(error);
}

const pyu_global *pyu_global_holding(const pyu_path_finder *finder, uint64_t object) {
    uint32_t index = pyu_map_get(&finder->global_by_value, object, 0);
    return index == PYU_NONE ? NULL : &finder->globals.items[index];
}

static bool is_over(const search *self) {
    return self->found != PYU_NONE || self->finder->work > MAX_WORK;
}

static bool add_hop(search *self, uint32_t previous, pyu_hop_kind kind, uint64_t key,
                    uint64_t object, pyu_error *error) {
    pyu_path_finder *finder = self->finder;
    uint8_t depth = previous == PYU_NONE ? 0 : (uint8_t)(finder->hops.items[previous].depth + 1);
    if (!object || is_over(self) || (finder->hops.count >= MAX_HOPS && object != self->target))
        return true;
    if (object == self->target)
        self->found = (uint32_t)finder->hops.count;
    return PYU_PUSH(finder->hops, ((pyu_hop){object, key, previous, (uint8_t)kind, depth})) ||
           PYU_FAIL_MEMORY(error);
}

static bool add_variable(void *context, const pyu_frame_variable *variable, pyu_error *error) {
    search *self = context;
    self->finder->work++;
    return variable->in_namespace ||
           add_hop(self, PYU_NONE, PYU_HOP_VARIABLE, variable->name, variable->value, error);
}

static bool add_named_globals(search *self, uint64_t frame, pyu_error *error) {
    pyu_path_finder *finder = self->finder;
    const pyu_layout *layout = self->objects->layout;
    uint64_t namespace = 0;
    pyu_sequence names;
    if (!pyu_read_member(self->objects, frame, layout->frame_code, &self->code, error) ||
        !pyu_read_member(self->objects, frame, layout->frame_globals, &namespace, error))
        return false;
    self->code &= ~(uint64_t)layout->ref_tag_mask;
    if (!pyu_locate_tuple_member(self->objects, self->code, layout->code_names, &names, error))
        return false;
    for (uint64_t i = 0; i < pyu_min(names.count, MAX_NAMES); i++, finder->work++) {
        uint64_t name = 0;
        if (!pyu_sequence_item(self->objects, &names, i, &name, error))
            return false;
        if (!pyu_map_put(&finder->code_names, self->code, name, 0))
            return PYU_FAIL_MEMORY(error);
        uint32_t index = name ? pyu_map_get(&finder->global_by_name, namespace, name) : PYU_NONE;
        if (index != PYU_NONE && !add_hop(self, PYU_NONE, PYU_HOP_GLOBAL, index,
                                          finder->globals.items[index].value, error))
            return false;
    }
    return true;
}

static bool add_attributes(search *self, uint32_t from, uint64_t object, pyu_error *error) {
    pyu_attributes attributes;
    if (!pyu_attributes_open(self->objects, object, &attributes, error))
        return false;
    attributes.items.count = pyu_min(attributes.items.count, MAX_NAMES);
    for (; !is_over(self); self->finder->work++) {
        uint64_t name = 0;
        uint64_t value = 0;
        if (!pyu_attributes_next(self->objects, &attributes, &name, &value, error))
            return false;
        if (!name)
            break;
        if (pyu_map_get(&self->finder->code_names, self->code, name) != PYU_NONE &&
            !add_hop(self, from, PYU_HOP_ATTRIBUTE, name, value, error))
            return false;
    }
    return true;
}

static bool add_classes(search *self, uint32_t from, pyu_type type, pyu_error *error) {
    for (int i = 0; i < MAX_BASES && (type.flags & PYU_TYPE_HEAP); i++) {
        uint64_t base = 0;
        if (!add_hop(self, from, PYU_HOP_CLASS, 0, type.address, error) ||
            !pyu_read_member(self->objects, type.address, self->objects->layout->type_base, &base,
                             error) ||
            !pyu_read_type(self->objects, base, &type, error))
            return false;
    }
    return true;
}

static bool add_items(search *self, uint32_t from, uint64_t object, pyu_error *error) {
    pyu_sequence sequence;
    if (!pyu_locate_sequence(self->objects, object, &sequence, error))
        return false;
    for (uint64_t i = 0; i < pyu_min(sequence.count, MAX_ITEMS); i++, self->finder->work++) {
        uint64_t item = 0;
        if (!pyu_sequence_item(self->objects, &sequence, i, &item, error) ||
            !add_hop(self, from, PYU_HOP_INDEX, i, item, error))
            return false;
    }
    return true;
}

static bool add_values(search *self, uint32_t from, uint64_t dict, pyu_error *error) {
    pyu_items items;
    uint64_t key = 0;
    uint64_t value = 0;
    if (!pyu_dict_items(self->objects, dict, &items, error))
        return false;
    items.count = pyu_min(items.count, MAX_ITEMS);
    self->finder->work += items.count;
    while (pyu_items_next(self->objects, &items, &key, &value, error) &&
           add_hop(self, from, PYU_HOP_KEY, key, value, error))
        if (!key)
            return true;
    return false;
}

static bool expand(search *self, uint32_t from, pyu_error *error) {
    uint64_t object = self->finder->hops.items[from].object;
    pyu_type type;
    self->finder->work++;
    if (!pyu_read_type_of(self->objects, object, &type, error))
        return false;
    if (self->with_items &&
        (((type.flags & (PYU_TYPE_LIST | PYU_TYPE_TUPLE)) &&
          !add_items(self, from, object, error)) ||
         ((type.flags & PYU_TYPE_DICT) && !add_values(self, from, object, error))))
        return false;
    if (!(type.flags & PYU_TYPE_HEAP) && !type.dict_offset)
        return true;
    return add_attributes(self, from, object, error) &&
           ((type.flags & PYU_TYPE_CLASS) || add_classes(self, from, type, error));
}

bool pyu_find_path(pyu_path_finder *finder, uint64_t frame, uint64_t object, bool with_items,
                   uint32_t *last, pyu_error *error) {
    search self = {finder, finder->classifier->objects, 0, object, with_items, PYU_NONE};
    finder->hops.count = 0;
    *last = PYU_NONE;
    if (is_over(&self))
        return true;
    if (!pyu_learn_globals(finder, frame, error) ||
        ((!add_named_globals(&self, frame, error) ||
          !pyu_visit_variables(finder->classifier, frame, add_variable, &self, error)) &&
         pyu_error_is_fatal(error)))
        return false;
    for (uint32_t i = 0; i < pyu_min(finder->hops.count, MAX_EXPANSIONS) && !is_over(&self); i++) {
        if (finder->hops.items[i].depth < MAX_DEPTH && !expand(&self, i, error) &&
            pyu_error_is_fatal(error))
            return false;
    }
    *last = self.found;
    return true;
}
