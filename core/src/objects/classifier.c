/* A core without its binary lacks the text behind tp_name, so flags and the builtins module are
 * asked first. */
#include "objects/classifier.h"

#include "objects/dict.h"
#include "objects/str.h"

#include <stdio.h>

enum { MAX_BUILTINS = 4096 };

static const pyu_kind_info kinds[] = {
#define PYU_KIND(constant, function, ...) {__VA_ARGS__},
#include "objects/kinds.inc"
};

const pyu_kind_info *pyu_describe_kind(pyu_kind kind) {
    return &kinds[kind];
}

static bool read_checked_type(pyu_object_reader *objects, uint64_t address, pyu_type *type,
                              pyu_error *error) {
    pyu_type metatype;
    return pyu_read_type(objects, address, type, error) &&
           pyu_read_type_of(objects, address, &metatype, error) &&
           ((metatype.flags & PYU_TYPE_CLASS) || pyu_fail_damaged(error, address));
}

/* The first name is kept: later ones are aliases, such as IOError. */
static bool remember_name(pyu_classifier *self, const pyu_type *type, const pyu_c_name *name,
                          pyu_error *error) {
    return (type->flags & PYU_TYPE_HEAP) ||
           pyu_map_get(&self->name_index, type->address, 0) != PYU_NONE ||
           (PYU_PUSH(self->names, *name) &&
            pyu_map_put(&self->name_index, type->address, 0, self->names.count - 1)) ||
           PYU_FAIL_MEMORY(error);
}

static bool learn_from_example(pyu_classifier *self, const pyu_kind_info *kind, pyu_error *error) {
    pyu_object_reader *objects = self->objects;
    const char *attribute = kind->example.attribute;
    uint64_t object = 0;
    pyu_type type;
    pyu_c_name name = {{0}};
    (void)snprintf(name.text, sizeof name.text, "%s", kind->name);
    return pyu_module_get(objects, self->interpreter, kind->example.module, &object, error) &&
           (!attribute || pyu_attribute_get(objects, object, attribute, &object, error)) &&
           pyu_read_type_of(objects, object, &type, error) &&
           remember_name(self, &type, &name, error);
}

static bool learn_from_builtin(pyu_classifier *self, uint64_t key, uint64_t value,
                               pyu_error *error) {
    pyu_object_reader *objects = self->objects;
    pyu_type type;
    pyu_str str;
    pyu_c_name name = {{0}};
    if (!pyu_read_type_of(objects, value, &type, error))
        return false;
    if (!(type.flags & PYU_TYPE_CLASS))
        return true;
    if (!pyu_read_type(objects, value, &type, error) ||
        !pyu_locate_str(objects, key, &str, "the name", error))
        return false;
    /* The interactive prompt binds its last result to `_`. */
    if (str.width != 1 || str.length < 2 || str.length >= sizeof name.text)
        return true;
    if (!pyu_read_part(objects, str.data, name.text, str.length, error))
        return false;
    for (size_t i = 0; i < str.length; i++) {
        if (name.text[i] & 0x80)
            return true;
    }
    return remember_name(self, &type, &name, error);
}

/* Only a fatal error fails. */
static bool learn_builtins(pyu_classifier *self, pyu_error *error) {
    self->has_builtins = true;
    for (size_t i = 0; i < PYU_KIND_COUNT; i++) {
        if (kinds[i].example.module && !learn_from_example(self, &kinds[i], error) &&
            pyu_error_is_fatal(error))
            return false;
    }
    uint64_t module = 0;
    uint64_t key = 0;
    uint64_t value = 0;
    pyu_items items;
    if (!pyu_module_get(self->objects, self->interpreter, "builtins", &module, error) ||
        !pyu_attribute_items(self->objects, module, &items, error))
        return !pyu_error_is_fatal(error);
    items.count = pyu_min(items.count, MAX_BUILTINS);
    while (pyu_items_next(self->objects, &items, &key, &value, error)) {
        if (!key)
            return true;
        if (!learn_from_builtin(self, key, value, error) && pyu_error_is_fatal(error))
            return false;
    }
    return !pyu_error_is_fatal(error);
}

bool pyu_read_c_name(pyu_object_reader *objects, uint64_t address, pyu_c_name *name,
                     pyu_error *error) {
    *name = (pyu_c_name){{0}};
    for (size_t i = 0; i + 1 < sizeof name->text; i++) {
        if (!pyu_read_part(objects, address + i, &name->text[i], 1, error))
            return false;
        if (!name->text[i])
            return i > 0 || pyu_fail_damaged(error, address);
        if (name->text[i] & 0x80)
            name->text[i] = '?';
    }
    return true;
}

/* Names the libraries' static types by where they are bound. Only a fatal error fails. */
static bool learn_homes(pyu_classifier *self, pyu_error *error) {
    self->has_homes = true;
    for (size_t i = 1; i < PYU_LIBRARY_COUNT; i++) {
        const pyu_library_info *row = pyu_describe_library((pyu_library)i);
        uint64_t address = 0;
        pyu_type type;
        pyu_c_name name = {{0}};
        (void)snprintf(name.text, sizeof name.text, "%s", row->name);
        if (row->size &&
            !(pyu_library_home(self->objects, self->interpreter, (pyu_library)i, &address, error) &&
              read_checked_type(self->objects, address, &type, error) &&
              remember_name(self, &type, &name, error)) &&
            pyu_error_is_fatal(error))
            return false;
    }
    return true;
}

/* Only a fatal error fails. */
static bool name_static_type(pyu_classifier *self, const pyu_type *type, pyu_c_name *name,
                             pyu_error *error) {
    pyu_object_reader *objects = self->objects;
    if (!self->has_builtins && !learn_builtins(self, error))
        return false;
    uint32_t index = pyu_map_get(&self->name_index, type->address, 0);
    if (index != PYU_NONE) {
        *name = self->names.items[index];
        return true;
    }
    uint64_t text = 0;
    if (!pyu_read_member(objects, type->address, objects->layout->type_name, &text, error) ||
        !pyu_read_c_name(objects, text, name, error)) {
        if (pyu_error_is_fatal(error) || (!self->has_homes && !learn_homes(self, error)))
            return false;
        index = pyu_map_get(&self->name_index, type->address, 0);
        if (index != PYU_NONE)
            *name = self->names.items[index];
        else
            (void)snprintf(name->text, sizeof name->text, "<type at 0x%" PRIx64 ">", type->address);
    }
    return remember_name(self, type, name, error);
}

bool pyu_read_type_name(pyu_classifier *classifier, uint64_t type, bool qualified, uint64_t *str,
                        pyu_c_name *name, pyu_error *error) {
    pyu_object_reader *objects = classifier->objects;
    const pyu_layout *layout = objects->layout;
    int32_t field = qualified ? layout->heap_type_qualified_name : layout->heap_type_name;
    pyu_type read;
    *str = 0;
    if (!read_checked_type(objects, type, &read, error))
        return false;
    if (read.flags & PYU_TYPE_HEAP)
        return pyu_read_member(objects, type, field, str, error) &&
               (*str || pyu_fail_damaged(error, type));
    if (!name_static_type(classifier, &read, name, error))
        return false;
    const char *dot = strrchr(name->text, '.');
    if (dot && !qualified)
        memmove(name->text, dot + 1, strlen(dot));
    return true;
}

/* Sets the kind that a static type introduces, if any. One that it inherits does not count. */
static bool find_own_kind(pyu_classifier *self, const pyu_type *type, const pyu_type *base,
                          pyu_kind *kind, pyu_error *error) {
    pyu_c_name name;
    if (!name_static_type(self, type, &name, error))
        return false;
    for (size_t i = 0; i < PYU_KIND_COUNT && *kind == PYU_KIND_INSTANCE; i++) {
        if ((type->flags & ~base->flags & kinds[i].flag) ||
            (kinds[i].name && strcmp(name.text, kinds[i].name) == 0))
            *kind = (pyu_kind)i;
    }
    return true;
}

static bool classify(pyu_classifier *self, uint64_t address, pyu_class *class, pyu_error *error) {
    pyu_object_reader *objects = self->objects;
    *class = (pyu_class){.kind = PYU_KIND_INSTANCE};
    if (!read_checked_type(objects, address, &class->type, error))
        return false;
    pyu_type type = class->type;
    for (size_t step = 0; step < PYU_MAX_BASES; step++) {
        pyu_type base;
        if (!pyu_read_member(objects, type.address, objects->layout->type_base, &address, error))
            return false;
        if (!address)
            return true;
        if (!read_checked_type(objects, address, &base, error) ||
            (!(type.flags & PYU_TYPE_HEAP) &&
             !find_own_kind(self, &type, &base, &class->kind, error)))
            return false;
        if (class->kind != PYU_KIND_INSTANCE) {
            class->is_subclass = step > 0;
            return true;
        }
        type = base;
    }
    return pyu_fail_damaged(error, class->type.address);
}

/* Walks the bases of `type`, which is the class's type or else its metaclass. */
static bool find_library(pyu_classifier *self, pyu_type type, bool is_metaclass, pyu_class *class,
                         pyu_error *error) {
    pyu_object_reader *objects = self->objects;
    bool is_all_python = true;
    for (size_t step = 0; step < PYU_MAX_BASES; step++) {
        bool is_static = !(type.flags & PYU_TYPE_HEAP);
        bool is_python = false;
        uint64_t base = 0;
        pyu_c_name name;
        pyu_library library = PYU_LIBRARY_NONE;
        if (!pyu_read_member(objects, type.address, objects->layout->type_base, &base, error))
            return false;
        if (!base || (is_static && is_metaclass))
            break;
        if ((is_static && !name_static_type(self, &type, &name, error)) ||
            !pyu_match_library(objects, self->interpreter, &type, is_static ? name.text : NULL,
                               &library, error))
            return false;
        const pyu_library_info *row = pyu_describe_library(library);
        if (library && row->is_metaclass == is_metaclass) {
            if (is_all_python || row->has_c_subclasses) {
                class->library = library;
                class->library_type = type;
            }
            break;
        }
        if (!pyu_is_python_class(objects, &type, &is_python, error) ||
            !read_checked_type(objects, base, &type, error))
            return false;
        is_all_python &= is_python;
    }
    return true;
}

/* Only a fatal error fails: in doubt, the type is no library's. */
static bool classify_library(pyu_classifier *self, pyu_class *class, pyu_error *error) {
    pyu_type metatype;
    return (pyu_read_type_of(self->objects, class->type.address, &metatype, error) &&
            find_library(self, metatype, true, class, error) &&
            (class->library || find_library(self, class->type, false, class, error))) ||
           !pyu_error_is_fatal(error);
}

bool pyu_class_of(pyu_classifier *classifier, uint64_t object, pyu_class *class, pyu_error *error) {
    pyu_object_reader *objects = classifier->objects;
    uint64_t type = 0;
    if (!pyu_is_pointer(object))
        return pyu_fail_damaged(error, object);
    if (!pyu_read_member(objects, object, objects->layout->object_type, &type, error))
        return false;
    uint32_t index = pyu_map_get(&classifier->class_index, type, 0);
    if (index != PYU_NONE) {
        *class = classifier->classes.items[index];
        return true;
    }
    return classify(classifier, type, class, error) && classify_library(classifier, class, error) &&
           ((PYU_PUSH(classifier->classes, *class) &&
             pyu_map_put(&classifier->class_index, type, 0, classifier->classes.count - 1)) ||
            PYU_FAIL_MEMORY(error));
}

void pyu_classifier_free(pyu_classifier *classifier) {
    pyu_map_clear(&classifier->name_index);
    pyu_map_clear(&classifier->class_index);
    free(classifier->names.items);
    free(classifier->classes.items);
}
