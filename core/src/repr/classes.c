/* Naming types, and telling which built-in layout their instances have. A core without its binary
 * lacks the text behind tp_name, so flags and the builtins module are asked first. */
#include "objects/str.h"
#include "repr/printer.h"

#include <stdio.h>

enum { MAX_BASES = 256, MAX_BUILTINS = 4096 };

static const struct {
    uint64_t flag;
    pyu_shape shape;
} flagged_shapes[] = {
    {PYU_TYPE_INT, PYU_SHAPE_INT},
    {PYU_TYPE_LIST, PYU_SHAPE_LIST},
    {PYU_TYPE_TUPLE, PYU_SHAPE_TUPLE},
    {PYU_TYPE_BYTES, PYU_SHAPE_BYTES},
    {PYU_TYPE_STR, PYU_SHAPE_STR},
    {PYU_TYPE_DICT, PYU_SHAPE_DICT},
    {PYU_TYPE_EXCEPTION, PYU_SHAPE_EXCEPTION},
    {PYU_TYPE_CLASS, PYU_SHAPE_CLASS},
};

/* Where builtins lacks a type, an instance of it is named: an attribute, or the module itself. */
static const struct named_shape {
    const char *name;
    pyu_shape shape;
    const char *module, *attribute;
} named_shapes[] = {
    {"bool", PYU_SHAPE_BOOL, NULL, NULL},
    {"float", PYU_SHAPE_FLOAT, NULL, NULL},
    {"complex", PYU_SHAPE_COMPLEX, NULL, NULL},
    {"bytearray", PYU_SHAPE_BYTEARRAY, NULL, NULL},
    {"set", PYU_SHAPE_SET, NULL, NULL},
    {"frozenset", PYU_SHAPE_FROZENSET, NULL, NULL},
    {"method", PYU_SHAPE_METHOD, NULL, NULL},
    {"NoneType", PYU_SHAPE_NONE, "builtins", "None"},
    {"ellipsis", PYU_SHAPE_ELLIPSIS, "builtins", "Ellipsis"},
    {"NotImplementedType", PYU_SHAPE_NOT_IMPLEMENTED, "builtins", "NotImplemented"},
    {"builtin_function_or_method", PYU_SHAPE_BUILTIN, "sys", "getrefcount"},
    {"function", PYU_SHAPE_FUNCTION, "_frozen_importlib", "_find_and_load"},
    {"module", PYU_SHAPE_MODULE, "builtins", NULL},
};

static bool is_metatype(const pyu_type *type) {
    return type->flags & PYU_TYPE_CLASS;
}

static bool read_checked_type(pyu_printer *printer, uint64_t address, pyu_type *type) {
    pyu_type metatype;
    return pyu_read_type(printer->objects, address, type, &printer->error) &&
           pyu_read_type_of(printer->objects, address, &metatype, &printer->error) &&
           (is_metatype(&metatype) || pyu_reject(printer, address));
}

/* The first name stands: later ones are aliases, such as IOError. */
static bool remember_name(pyu_printer *printer, const pyu_type *type, const pyu_type_name *name) {
    return (type->flags & PYU_TYPE_HEAP) ||
           pyu_map_get(&printer->name_index, type->address, 0) != PYU_NONE ||
           (PYU_PUSH(printer->names, *name) &&
            pyu_map_put(&printer->name_index, type->address, 0, printer->names.count - 1)) ||
           PYU_FAIL_MEMORY(&printer->error);
}

static bool learn_from_instance(pyu_printer *printer, uint64_t interpreter,
                                const struct named_shape *named) {
    pyu_object_reader *objects = printer->objects;
    uint64_t object = 0;
    pyu_type type;
    pyu_type_name name = {{0}};
    (void)snprintf(name.text, sizeof name.text, "%s", named->name);
    return pyu_module_get(objects, interpreter, named->module, &object, &printer->error) &&
           (!named->attribute ||
            pyu_attribute_get(objects, object, named->attribute, &object, &printer->error)) &&
           pyu_read_type_of(objects, object, &type, &printer->error) &&
           remember_name(printer, &type, &name);
}

static bool learn_from_entry(pyu_printer *printer, uint64_t key, uint64_t value) {
    pyu_type type;
    pyu_str str;
    pyu_type_name name = {{0}};
    if (!pyu_read_type_of(printer->objects, value, &type, &printer->error))
        return false;
    if (!is_metatype(&type))
        return true;
    if (!pyu_read_type(printer->objects, value, &type, &printer->error) ||
        !pyu_locate_str(printer->objects, key, &str, "the name", &printer->error))
        return false;
    /* The interactive prompt binds its last result to `_`. */
    if (str.width != 1 || str.length < 2 || str.length >= sizeof name.text)
        return true;
    if (!pyu_peek(printer, str.data, name.text, str.length))
        return false;
    for (size_t i = 0; i < str.length; i++) {
        if (name.text[i] & 0x80)
            return true;
    }
    return remember_name(printer, &type, &name);
}

bool pyu_learn_builtins(pyu_printer *printer, uint64_t interpreter) {
    for (size_t i = 0; i < PYU_COUNT_OF(named_shapes); i++) {
        if (named_shapes[i].module &&
            !learn_from_instance(printer, interpreter, &named_shapes[i]) && !pyu_can_go_on(printer))
            return false;
    }
    uint64_t module = 0;
    uint64_t key = 0;
    uint64_t value = 0;
    pyu_items items;
    if (!pyu_module_get(printer->objects, interpreter, "builtins", &module, &printer->error) ||
        !pyu_attribute_items(printer->objects, module, &items, &printer->error))
        return pyu_can_go_on(printer);
    items.count = pyu_min(items.count, MAX_BUILTINS);
    while (pyu_items_next(printer->objects, &items, &key, &value, &printer->error) && key) {
        if (!learn_from_entry(printer, key, value) && !pyu_can_go_on(printer))
            return false;
    }
    return pyu_can_go_on(printer);
}

bool pyu_peek_c_string(pyu_printer *printer, uint64_t address, pyu_type_name *name) {
    *name = (pyu_type_name){{0}};
    for (size_t i = 0; i + 1 < sizeof name->text; i++) {
        if (!pyu_peek(printer, address + i, &name->text[i], 1))
            return false;
        if (!name->text[i])
            return i > 0 || pyu_reject(printer, address);
        if (name->text[i] & 0x80)
            name->text[i] = '?';
    }
    return true;
}

/* Fails only on a fatal error. */
static bool name_static_type(pyu_printer *printer, const pyu_type *type, pyu_type_name *name) {
    uint32_t index = pyu_map_get(&printer->name_index, type->address, 0);
    if (index != PYU_NONE) {
        *name = printer->names.items[index];
        return true;
    }
    uint64_t text = 0;
    if (!pyu_peek_field(printer, type->address, printer->layout->type_name, &text) ||
        !pyu_peek_c_string(printer, text, name))
        (void)snprintf(name->text, sizeof name->text, "<type at 0x%" PRIx64 ">", type->address);
    return pyu_can_go_on(printer) && remember_name(printer, type, name);
}

static bool put_name(pyu_printer *printer, uint64_t address, int32_t heap_field) {
    pyu_type type;
    pyu_type_name name;
    uint64_t str = 0;
    if (!read_checked_type(printer, address, &type))
        return false;
    if (type.flags & PYU_TYPE_HEAP)
        return pyu_peek_field(printer, address, heap_field, &str) &&
               pyu_put_bare_str(printer, str, PYU_TEXT_CHARACTERS);
    if (!name_static_type(printer, &type, &name))
        return false;
    const char *dot = strrchr(name.text, '.');
    bool is_short = heap_field == printer->layout->heap_type_name;
    return pyu_put(printer, dot && is_short ? dot + 1 : name.text);
}

bool pyu_put_type_name(pyu_printer *printer, uint64_t type) {
    return put_name(printer, type, printer->layout->heap_type_qualified_name);
}

bool pyu_put_short_type_name(pyu_printer *printer, uint64_t type) {
    return put_name(printer, type, printer->layout->heap_type_name);
}

/* The shape that a static type brings in, as against one that it inherits. */
static bool own_shape(pyu_printer *printer, const pyu_type *type, const pyu_type *base,
                      pyu_shape *shape) {
    for (size_t i = 0; i < PYU_COUNT_OF(flagged_shapes); i++) {
        if (type->flags & ~base->flags & flagged_shapes[i].flag) {
            *shape = flagged_shapes[i].shape;
            return true;
        }
    }
    pyu_type_name name;
    if (!name_static_type(printer, type, &name))
        return false;
    for (size_t i = 0; i < PYU_COUNT_OF(named_shapes); i++) {
        if (strcmp(name.text, named_shapes[i].name) == 0)
            *shape = named_shapes[i].shape;
    }
    return true;
}

static bool classify(pyu_printer *printer, uint64_t address, pyu_class *found) {
    *found = (pyu_class){.shape = PYU_SHAPE_INSTANCE};
    if (!read_checked_type(printer, address, &found->type))
        return false;
    pyu_type type = found->type;
    for (size_t step = 0; step < MAX_BASES; step++) {
        pyu_type base;
        if (!pyu_peek_field(printer, type.address, printer->layout->type_base, &address))
            return false;
        if (!address)
            return true;
        if (!read_checked_type(printer, address, &base) ||
            (!(type.flags & PYU_TYPE_HEAP) && !own_shape(printer, &type, &base, &found->shape)))
            return false;
        if (found->shape != PYU_SHAPE_INSTANCE) {
            found->is_subclass = step > 0;
            return true;
        }
        type = base;
    }
    return pyu_reject(printer, found->type.address);
}

bool pyu_class_of(pyu_printer *printer, uint64_t object, pyu_class *found) {
    uint64_t type = 0;
    if (!pyu_is_pointer(object))
        return pyu_reject(printer, object);
    if (!pyu_peek_field(printer, object, printer->layout->object_type, &type))
        return false;
    uint32_t index = pyu_map_get(&printer->class_index, type, 0);
    if (index != PYU_NONE) {
        *found = printer->classes.items[index];
        return true;
    }
    return classify(printer, type, found) &&
           ((PYU_PUSH(printer->classes, *found) &&
             pyu_map_put(&printer->class_index, type, 0, printer->classes.count - 1)) ||
            PYU_FAIL_MEMORY(&printer->error));
}
