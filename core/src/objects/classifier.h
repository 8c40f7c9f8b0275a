/* Names types, and tells which built-in layout their instances have. */
#ifndef PYU_OBJECTS_CLASSIFIER_H
#define PYU_OBJECTS_CLASSIFIER_H

#include "base/map.h"
#include "objects/library_types.h"

/* The built-in type whose layout an object has. */
typedef enum pyu_kind {
#define PYU_KIND(constant, ...) PYU_KIND_##constant,
#include "objects/kinds.inc"
    PYU_KIND_COUNT
} pyu_kind;

typedef struct pyu_kind_info {
    uint64_t flag;    /* the type is recognised by this bit of tp_flags, */
    const char *name; /* or else by its tp_name */
    /* Where to find an instance, for a type that `builtins` does not list. Without an attribute,
     * it is the module itself. */
    struct {
        const char *module, *attribute;
    } example;
    bool has_literal; /* its repr does not name the type */
} pyu_kind_info;

const pyu_kind_info *pyu_describe_kind(pyu_kind kind);

typedef struct pyu_class {
    pyu_type type;
    pyu_kind kind;
    bool is_subclass; /* of the type that gives it its kind */
    /* The nearest base that is a library's type. It leaves `kind` alone: an OrderedDict is still a
     * dict, and an IntEnum an int. */
    pyu_library library;
    pyu_type library_type; /* that base, which may be `type` itself */
} pyu_class;

enum { PYU_C_NAME_SIZE = 96 };

/* A name that C code defines. It is ASCII, and cut to fit. */
typedef struct pyu_c_name {
    char text[PYU_C_NAME_SIZE];
} pyu_c_name;

/* It caches by address, so it is good for one stop of the target. */
typedef struct pyu_classifier {
    pyu_object_reader *objects;
    uint64_t interpreter;
    bool has_builtins, has_homes;
    pyu_map name_index, class_index; /* by the type's address */
    PYU_ARRAY(pyu_c_name) names;     /* of static types */
    PYU_ARRAY(pyu_class) classes;
} pyu_classifier;

/* The interpreter only supplies the names of the built-in types, which all interpreters share. */
static inline pyu_classifier pyu_classifier_open(pyu_object_reader *objects, uint64_t interpreter) {
    return (pyu_classifier){.objects = objects, .interpreter = interpreter};
}
void pyu_classifier_free(pyu_classifier *classifier);

bool pyu_class_of(pyu_classifier *classifier, uint64_t object, pyu_class *class, pyu_error *error);
/* __qualname__ or __name__. A heap type's is the object `*str`. A static type's is in `*name`, and
 * leaves `*str` 0. */
bool pyu_read_type_name(pyu_classifier *classifier, uint64_t type, bool qualified, uint64_t *str,
                        pyu_c_name *name, pyu_error *error);
bool pyu_read_c_name(pyu_object_reader *objects, uint64_t address, pyu_c_name *name,
                     pyu_error *error);

#endif
