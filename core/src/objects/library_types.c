#include "objects/library_types.h"

#include "objects/dict.h"
#include "objects/str.h"

enum { NAME_SIZE = 64 };

static const pyu_library_info rows[] = {
    {.name = ""},
#define PYU_LIBRARY_TYPE(constant, function, full_name, ...)                                       \
    {.name = full_name, .home = __VA_ARGS__},
#include "objects/library_types.inc"
};

const pyu_library_info *pyu_describe_library(pyu_library library) {
    return &rows[library];
}

/* type() points tp_name at the characters of __name__, where C code gives text of its own.
 * Only Python gives a name that is not ASCII. */
bool pyu_is_python_class(pyu_object_reader *objects, const pyu_type *type, bool *is,
                         pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    uint64_t text = 0;
    uint64_t name = 0;
    pyu_str str;
    *is = false;
    if (!(type->flags & PYU_TYPE_HEAP))
        return true;
    if (!pyu_read_member(objects, type->address, layout->type_name, &text, error) ||
        !pyu_read_member(objects, type->address, layout->heap_type_name, &name, error) ||
        !pyu_locate_str(objects, name, &str, "the name", error))
        return false;
    *is = text == str.data || str.data != name + (uint64_t)layout->str_ascii_data;
    return true;
}

bool pyu_library_home(pyu_object_reader *objects, uint64_t interpreter, pyu_library library,
                      uint64_t *object, pyu_error *error) {
    const pyu_library_info *row = &rows[library];
    *object = 0;
    return !row->home.module ||
           (pyu_module_get(objects, interpreter, row->home.module, object, error) &&
            pyu_attribute_get(objects, *object, row->home.attribute, object, error));
}

/* Leaves the text empty if it cannot be a name of the table. */
static bool read_name(pyu_object_reader *objects, uint64_t object, char text[NAME_SIZE],
                      pyu_error *error) {
    pyu_str str;
    memset(text, 0, NAME_SIZE);
    return pyu_locate_str(objects, object, &str, "the name", error) &&
           (str.width != 1 || str.length >= NAME_SIZE ||
            pyu_read_part(objects, str.data, text, str.length, error));
}

static bool is_heap_type_of_row(pyu_object_reader *objects, uint64_t interpreter,
                                const pyu_type *type, pyu_library library, bool *is,
                                pyu_error *error) {
    const pyu_library_info *row = &rows[library];
    uint64_t object = 0;
    char module[NAME_SIZE];
    bool is_python = false;
    *is = false;
    if (!pyu_class_get(objects, type->address, "__module__", &object, error) ||
        !read_name(objects, object, module, error) ||
        !pyu_is_python_class(objects, type, &is_python, error))
        return false;
    size_t length = strcspn(module, ".");
    if (length != strcspn(row->name, ".") || strncmp(module, row->name, length) != 0 ||
        is_python != (row->size == 0))
        return true;
    if (is_python && !pyu_library_home(objects, interpreter, library, &object, error))
        return false;
    *is = !is_python || object == type->address;
    return true;
}

bool pyu_match_library(pyu_object_reader *objects, uint64_t interpreter, const pyu_type *type,
                       const char *static_name, pyu_library *library, pyu_error *error) {
    char name[NAME_SIZE] = "";
    uint64_t str = 0;
    *library = PYU_LIBRARY_NONE;
    if (!static_name &&
        (!pyu_read_member(objects, type->address, objects->layout->heap_type_name, &str, error) ||
         !read_name(objects, str, name, error)))
        return false;
    for (size_t i = 1; i < PYU_LIBRARY_COUNT && !*library; i++) {
        const pyu_library_info *row = &rows[i];
        const char *dot = strrchr(row->name, '.');
        bool is = false;
        if (pyu_body_size(objects->layout, type) < row->size)
            continue;
        if (static_name)
            is = row->size && (strcmp(static_name, row->name) == 0 ||
                               (row->old_name && strcmp(static_name, row->old_name) == 0));
        else if (dot && strcmp(name, dot + 1) == 0 &&
                 !is_heap_type_of_row(objects, interpreter, type, (pyu_library)i, &is, error))
            return false;
        if (is)
            *library = (pyu_library)i;
    }
    return true;
}
