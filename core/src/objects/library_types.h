/* Recognises the types of library_types.inc, and tells them from classes that only share a name.
 * The classifier calls it, and leaves the answer in pyu_class. */
#ifndef PYU_OBJECTS_LIBRARY_TYPES_H
#define PYU_OBJECTS_LIBRARY_TYPES_H

#include "objects/object_reader.h"

typedef enum pyu_library {
    PYU_LIBRARY_NONE,
#define PYU_LIBRARY_TYPE(constant, ...) PYU_LIBRARY_##constant,
#include "objects/library_types.inc"
    PYU_LIBRARY_COUNT
} pyu_library;

typedef struct pyu_library_info {
    /* A static type's tp_name. A heap type must have the first part as its package and the last as
     * its __name__, since classes move between the modules of a package. */
    const char *name;
    /* Where the type is bound. A class written in Python must be that very object. A static type
     * is looked for there if its name is in a binary that the core lacks. */
    struct {
        const char *module, *attribute;
    } home;
    /* For a type written in C, the least bytes that an instance has after its object header. 0 for
     * a class written in Python. */
    int32_t size;
    const char *old_name; /* the tp_name in earlier releases */
    /* Subclasses written in C count too. Otherwise they do not, since they may keep their value
     * elsewhere, as pandas.NaT does, which is a datetime. */
    bool has_c_subclasses;
    bool is_metaclass; /* the row is for the instances of this type's classes */
} pyu_library_info;

const pyu_library_info *pyu_describe_library(pyu_library library);

/* Whether a class statement, or a call of type(), made the type. */
bool pyu_is_python_class(pyu_object_reader *objects, const pyu_type *type, bool *is,
                         pyu_error *error);
/* The object at the row's home, or 0. */
bool pyu_library_home(pyu_object_reader *objects, uint64_t interpreter, pyu_library library,
                      uint64_t *object, pyu_error *error);
/* The row of this very type, whatever its bases are. `static_name` is NULL for a heap type. */
bool pyu_match_library(pyu_object_reader *objects, uint64_t interpreter, const pyu_type *type,
                       const char *static_name, pyu_library *library, pyu_error *error);

/* Where an object's own members begin. A free-threaded build has a longer header. */
static inline uint64_t pyu_body_of(const pyu_layout *layout, uint64_t object) {
    return object + (uint64_t)layout->object_type + sizeof object;
}

/* How many bytes of them the type's instances have. */
static inline int64_t pyu_body_size(const pyu_layout *layout, const pyu_type *type) {
    return (int64_t)((uint64_t)type->basic_size - pyu_body_of(layout, 0));
}

#endif
