/* What the parts of the printer share. A function that fails leaves the cause in `error`. */
#ifndef PYU_REPR_PRINTER_H
#define PYU_REPR_PRINTER_H

#include "base/map.h"
#include "objects/dict.h"
#include "repr/repr.h"

enum {
    PYU_VALUE_BYTES = 500,     /* no further item starts once a value's text is this long */
    PYU_TEXT_CHARACTERS = 200, /* of a str, bytes or name */
    PYU_VALUE_DEPTH = 8,
    PYU_SCANNED_ENTRIES = 1 << 16, /* of one hash table, most of which may be empty */
    PYU_TYPE_NAME_SIZE = 96,
};

/* The built-in type whose layout an object has. */
typedef enum pyu_shape {
    PYU_SHAPE_INSTANCE,
    PYU_SHAPE_NONE,
    PYU_SHAPE_ELLIPSIS,
    PYU_SHAPE_NOT_IMPLEMENTED,
    PYU_SHAPE_BOOL,
    PYU_SHAPE_INT,
    PYU_SHAPE_FLOAT,
    PYU_SHAPE_COMPLEX,
    PYU_SHAPE_STR,
    PYU_SHAPE_BYTES,
    PYU_SHAPE_BYTEARRAY,
    PYU_SHAPE_TUPLE,
    PYU_SHAPE_LIST,
    PYU_SHAPE_DICT,
    PYU_SHAPE_SET,
    PYU_SHAPE_FROZENSET,
    PYU_SHAPE_FUNCTION,
    PYU_SHAPE_BUILTIN,
    PYU_SHAPE_METHOD,
    PYU_SHAPE_CLASS,
    PYU_SHAPE_MODULE,
    PYU_SHAPE_EXCEPTION,
    PYU_SHAPE_COUNT,
} pyu_shape;

typedef struct pyu_class {
    pyu_type type;
    pyu_shape shape;
    bool is_subclass; /* of the type that gives it its shape */
} pyu_class;

typedef struct pyu_type_name {
    char text[PYU_TYPE_NAME_SIZE];
} pyu_type_name;

struct pyu_printer {
    pyu_object_reader *objects;
    const pyu_layout *layout;
    pyu_map name_index, class_index; /* by the type's address */
    PYU_ARRAY(pyu_type_name) names;  /* of static types */
    PYU_ARRAY(pyu_class) classes;

    /* The value in hand. */
    pyu_error error;
    pyu_bytes *out;
    size_t end;                     /* the length of `out` at which to wind up */
    uint64_t path[PYU_VALUE_DEPTH]; /* the objects that are open, outermost first */
    size_t depth, open_instances;
};

/* repr.c */
bool pyu_put(pyu_printer *printer, const char *text);
bool pyu_put_format(pyu_printer *printer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Fails only on a fatal error. */
bool pyu_put_object(pyu_printer *printer, uint64_t object);

static inline bool pyu_peek(pyu_printer *printer, uint64_t address, void *buffer, size_t size) {
    return pyu_read(&printer->objects->reader, address, buffer, size, "the object",
                    &printer->error);
}

static inline bool pyu_peek_field(pyu_printer *printer, uint64_t object, int32_t offset,
                                  uint64_t *word) {
    return pyu_read_field(printer->objects, object, offset, word, "the object", &printer->error);
}

static inline bool pyu_reject(pyu_printer *printer, uint64_t object) {
    return pyu_fail_corrupt(&printer->error, "the object", object, "is damaged");
}

/* After a failure: whether printing can go on without what failed. */
static inline bool pyu_can_go_on(const pyu_printer *printer) {
    return !pyu_error_is_fatal(&printer->error);
}

static inline bool pyu_is_full(const pyu_printer *printer) {
    return printer->out->count >= printer->end || printer->depth >= PYU_VALUE_DEPTH;
}

/* Whether the object in hand, the last of the path, also encloses itself. */
static inline bool pyu_is_cycle(const pyu_printer *printer) {
    for (size_t i = 0; i + 1 < printer->depth; i++) {
        if (printer->path[i] == printer->path[printer->depth - 1])
            return true;
    }
    return false;
}

/* classes.c */
bool pyu_learn_builtins(pyu_printer *printer, uint64_t interpreter);
bool pyu_class_of(pyu_printer *printer, uint64_t object, pyu_class *found);
bool pyu_peek_c_string(pyu_printer *printer, uint64_t address, pyu_type_name *name);
bool pyu_put_type_name(pyu_printer *printer, uint64_t type);
/* __name__, which the reprs of exceptions and of subclasses use. */
bool pyu_put_short_type_name(pyu_printer *printer, uint64_t type);

/* The rest print an object of one shape. */
typedef bool pyu_put_function(pyu_printer *printer, uint64_t object, const pyu_class *class);

/* numbers.c */
pyu_put_function pyu_put_bool, pyu_put_int, pyu_put_float, pyu_put_complex;

/* strings.c */
pyu_put_function pyu_put_str, pyu_put_bytes, pyu_put_bytearray;
/* A str without quotes or escapes. */
bool pyu_put_bare_str(pyu_printer *printer, uint64_t object, uint64_t most_characters);

/* containers.c */
pyu_put_function pyu_put_tuple, pyu_put_list, pyu_put_dict, pyu_put_set;

typedef struct pyu_sequence {
    uint64_t items, count; /* the count is not yet bounded */
} pyu_sequence;

bool pyu_locate_tuple(pyu_printer *printer, uint64_t tuple, pyu_sequence *sequence);
bool pyu_peek_item(pyu_printer *printer, const pyu_sequence *sequence, uint64_t index,
                   uint64_t *item);
/* The items and their commas. `labels` is NULL, or holds a name for each. */
bool pyu_put_items(pyu_printer *printer, const pyu_sequence *sequence, const pyu_sequence *labels);

/* A cursor over items in the order of their insertion. */
typedef struct pyu_ordered_items {
    pyu_items items;
    uint8_t order[UINT8_MAX]; /* of values that lie apart from their keys */
    size_t order_count, order_next;
    bool has_order;
} pyu_ordered_items;

/* Completes a cursor whose `items` are set and whose other members are zero. */
bool pyu_order_items(pyu_printer *printer, pyu_ordered_items *cursor);
bool pyu_next_in_order(pyu_printer *printer, pyu_ordered_items *cursor, uint64_t *key,
                       uint64_t *value);

/* instances.c */
pyu_put_function pyu_put_instance, pyu_put_exception;

/* definitions.c */
pyu_put_function pyu_put_python_function, pyu_put_builtin, pyu_put_method, pyu_put_class,
    pyu_put_module;

#endif
