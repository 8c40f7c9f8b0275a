/* What the parts of the printer share. A function that fails leaves the cause in `error`. */
#ifndef PYU_REPR_PRINTER_H
#define PYU_REPR_PRINTER_H

#include "objects/classifier.h"
#include "objects/containers.h"
#include "objects/dict.h"
#include "objects/str.h"
#include "repr/repr.h"

enum {
    PYU_VALUE_BYTES = 500,     /* no further item starts once a value's text is this long */
    PYU_TEXT_CHARACTERS = 200, /* of a str, bytes or name */
    PYU_VALUE_DEPTH = 8,
    PYU_SCANNED_ENTRIES = 1 << 16, /* of one hash table, most of which may be empty */
};

/* What takes their place for a value in full. */
enum { PYU_FULL_BYTES = 1 << 24, PYU_FULL_DEPTH = 64, PYU_FULL_SCANNED_ENTRIES = 1 << 22 };

struct pyu_printer {
    pyu_object_reader *objects;
    const pyu_layout *layout;
    pyu_classifier classifier;

    /* The value that is being printed. */
    pyu_error error;
    pyu_bytes *out;
    size_t end;                    /* the length of `out` after which no further item starts */
    uint64_t path[PYU_FULL_DEPTH]; /* the objects that are open, outermost first */
    size_t depth, open_instances;
    bool in_full;
};

/* These go around the printing of one value. The second passes on `ok`, and the cause if false. */
void pyu_begin_value(pyu_printer *printer, bool in_full, pyu_bytes *out);
bool pyu_end_value(pyu_printer *printer, bool ok, pyu_error *error);

bool pyu_put(pyu_printer *printer, const char *text);
bool pyu_put_format(pyu_printer *printer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Fails only on a fatal error. */
bool pyu_put_object(pyu_printer *printer, uint64_t object);

bool pyu_put_type_name(pyu_printer *printer, uint64_t type);
/* __name__, which the reprs of exceptions and of subclasses use. */
bool pyu_put_short_type_name(pyu_printer *printer, uint64_t type);
/* Characters as the literal of a str, or of bytes if `kind` is another. */
bool pyu_put_quoted(pyu_printer *printer, const pyu_str *str, pyu_kind kind);
/* A str without quotes or escapes. */
bool pyu_put_bare_str(pyu_printer *printer, uint64_t object, uint64_t most_characters);
/* The items and their commas. `labels` is NULL, or holds a name for each. */
bool pyu_put_items(pyu_printer *printer, const pyu_sequence *sequence, const pyu_sequence *labels);

/* As repr(float) does. `plus` goes before a number that is not negative, and `whole` after one
 * without a fraction. */
bool pyu_put_double(pyu_printer *printer, double value, const char *plus, const char *whole);

/* One function prints each kind of object. */
typedef bool pyu_kind_printer(pyu_printer *printer, uint64_t object, const pyu_class *class);
#define PYU_KIND(constant, name, ...) pyu_kind_printer pyu_put_##name;
#include "objects/kinds.inc"
/* And one each library type. If it fails, its text is dropped and the object is shown plainly. */
#define PYU_LIBRARY_TYPE(constant, name, ...) pyu_kind_printer pyu_put_##name;
#include "objects/library_types.inc"

/* Shorthands for the readers of objects/. */
static inline bool pyu_peek(pyu_printer *printer, uint64_t address, void *buffer, size_t size) {
    return pyu_read_part(printer->objects, address, buffer, size, &printer->error);
}

/* The members that follow the object's header. */
static inline bool pyu_peek_body(pyu_printer *printer, uint64_t object, void *buffer, size_t size) {
    return pyu_peek(printer, pyu_body_of(printer->layout, object), buffer, size);
}

static inline bool pyu_peek_field(pyu_printer *printer, uint64_t object, int32_t offset,
                                  uint64_t *word) {
    return pyu_read_member(printer->objects, object, offset, word, &printer->error);
}

static inline bool pyu_peek_item(pyu_printer *printer, const pyu_sequence *sequence, uint64_t index,
                                 uint64_t *item) {
    return pyu_sequence_item(printer->objects, sequence, index, item, &printer->error);
}

static inline bool pyu_peek_class(pyu_printer *printer, uint64_t object, pyu_class *class) {
    return pyu_class_of(&printer->classifier, object, class, &printer->error);
}

/* Fails unless a check of the object's layout holds. */
static inline bool pyu_expect(pyu_printer *printer, uint64_t object, bool holds) {
    return holds || pyu_fail_damaged(&printer->error, object);
}

/* After a failure: whether printing can go on without what failed. */
static inline bool pyu_can_go_on(const pyu_printer *printer) {
    return !pyu_error_is_fatal(&printer->error);
}

static inline bool pyu_is_too_deep(const pyu_printer *printer) {
    return printer->depth >= (printer->in_full ? PYU_FULL_DEPTH : PYU_VALUE_DEPTH);
}

static inline uint64_t pyu_most_scanned(const pyu_printer *printer) {
    return printer->in_full ? PYU_FULL_SCANNED_ENTRIES : PYU_SCANNED_ENTRIES;
}

static inline bool pyu_is_full(const pyu_printer *printer) {
    return printer->out->count >= printer->end || pyu_is_too_deep(printer);
}

/* Whether the current object, the last of the path, also encloses itself. */
static inline bool pyu_is_cycle(const pyu_printer *printer) {
    for (size_t i = 0; i + 1 < printer->depth; i++) {
        if (printer->path[i] == printer->path[printer->depth - 1])
            return true;
    }
    return false;
}

#endif
