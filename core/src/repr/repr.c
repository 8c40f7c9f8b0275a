#include "repr/calls.h"

#include <stdarg.h>
#include <stdio.h>

enum { MESSAGE_CHARACTERS = 2000 };

bool pyu_put(pyu_printer *printer, const char *text) {
    return !*text || pyu_bytes_append(printer->out, text, strlen(text)) ||
           PYU_FAIL_MEMORY(&printer->error);
}

bool pyu_put_format(pyu_printer *printer, const char *format, ...) {
    char text[2 * PYU_C_NAME_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return pyu_put(printer, text);
}

static bool put_name(pyu_printer *printer, uint64_t type, bool qualified) {
    uint64_t str = 0;
    pyu_c_name name;
    return pyu_read_type_name(&printer->classifier, type, qualified, &str, &name,
                              &printer->error) &&
           (str ? pyu_put_bare_str(printer, str, PYU_TEXT_CHARACTERS)
                : pyu_put(printer, name.text));
}

bool pyu_put_type_name(pyu_printer *printer, uint64_t type) {
    return put_name(printer, type, true);
}

bool pyu_put_short_type_name(pyu_printer *printer, uint64_t type) {
    return put_name(printer, type, false);
}

bool pyu_put_singleton(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    (void)object;
    return pyu_put(printer, pyu_describe_kind(class->kind)->example.attribute);
}

/* The text still counts toward the limit, or nested failures could take exponential time. */
static void drop_text(pyu_printer *printer, size_t start) {
    printer->end -= pyu_min(printer->end, printer->out->count - start);
    printer->out->count = start;
}

static bool put_library_type(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    static pyu_kind_printer *const printers[] = {
        NULL,
#define PYU_LIBRARY_TYPE(constant, name, ...) pyu_put_##name,
#include "objects/library_types.inc"
    };
    size_t start = printer->out->count;
    if (printers[class->library](printer, object, class))
        return true;
    drop_text(printer, start);
    return pyu_can_go_on(printer) && pyu_put(printer, "<") &&
           pyu_put_type_name(printer, class->type.address) &&
           pyu_put_format(printer, " object at 0x%" PRIx64 ">", object);
}

static bool put_by_kind(pyu_printer *printer, uint64_t object) {
    static pyu_kind_printer *const printers[] = {
#define PYU_KIND(constant, name, ...) pyu_put_##name,
#include "objects/kinds.inc"
    };
    pyu_class class;
    if (!pyu_peek_class(printer, object, &class))
        return false;
    if (class.library)
        return put_library_type(printer, object, &class);
    pyu_kind_printer *put = printers[class.kind];
    if (!class.is_subclass || !pyu_describe_kind(class.kind)->has_literal)
        return put(printer, object, &class);
    return pyu_put_short_type_name(printer, class.type.address) && pyu_put(printer, "(") &&
           put(printer, object, &class) && pyu_close_call(printer, object, &class);
}

/* Replaces what was printed from `start` on. */
static bool put_unreadable(pyu_printer *printer, size_t start, uint64_t object) {
    drop_text(printer, start);
    return pyu_can_go_on(printer) &&
           pyu_put_format(printer, "<unreadable at 0x%" PRIx64 ">", object);
}

bool pyu_put_object(pyu_printer *printer, uint64_t object) {
    if (pyu_is_too_deep(printer))
        return pyu_put(printer, "...");
    size_t start = printer->out->count;
    printer->path[printer->depth++] = object;
    bool ok = put_by_kind(printer, object);
    printer->depth--;
    return ok || put_unreadable(printer, start, object);
}

static bool put_message(pyu_printer *printer, uint64_t exception) {
    pyu_class class;
    uint64_t args = 0;
    uint64_t first = 0;
    pyu_sequence sequence;
    if (!pyu_peek_class(printer, exception, &class))
        return false;
    if (class.kind != PYU_KIND_EXCEPTION)
        return pyu_fail_damaged(&printer->error, exception);
    if (!pyu_peek_field(printer, exception, printer->layout->exception_args, &args))
        return false;
    if (!args) /* a MemoryError that was made in advance */
        return true;
    if (!pyu_locate_sequence(printer->objects, args, &sequence, &printer->error))
        return false;
    if (sequence.count == 0)
        return true;
    if (sequence.count == 1 && pyu_peek_item(printer, &sequence, 0, &first) &&
        pyu_peek_class(printer, first, &class) && class.kind == PYU_KIND_STR)
        return pyu_put_bare_str(printer, first, MESSAGE_CHARACTERS);
    return pyu_can_go_on(printer) && pyu_put_object(printer, args);
}

void pyu_begin_value(pyu_printer *printer, bool in_full, pyu_bytes *out) {
    printer->error.status = PYU_OK;
    printer->out = out;
    printer->in_full = in_full;
    printer->end = out->count + (in_full ? PYU_FULL_BYTES : PYU_VALUE_BYTES);
}

bool pyu_end_value(pyu_printer *printer, bool ok, pyu_error *error) {
    printer->out = NULL;
    printer->in_full = false;
    if (!ok)
        *error = printer->error;
    return ok;
}

static bool print(pyu_printer *printer, bool (*put)(pyu_printer *, uint64_t), uint64_t object,
                  pyu_bytes *out, pyu_error *error) {
    size_t start = out->count;
    pyu_begin_value(printer, false, out);
    bool ok = put(printer, object) || put_unreadable(printer, start, object);
    return pyu_end_value(printer, ok, error);
}

bool pyu_print_value(pyu_printer *printer, uint64_t object, pyu_bytes *out, pyu_error *error) {
    return print(printer, pyu_put_object, object, out, error);
}

bool pyu_print_full_value(pyu_printer *printer, uint64_t object, pyu_bytes *out, pyu_error *error) {
    pyu_begin_value(printer, true, out);
    return pyu_end_value(printer, pyu_put_object(printer, object), error);
}

bool pyu_print_type_name(pyu_printer *printer, uint64_t type, pyu_bytes *out, pyu_error *error) {
    return print(printer, pyu_put_type_name, type, out, error);
}

bool pyu_print_exception_message(pyu_printer *printer, uint64_t exception, pyu_bytes *out,
                                 pyu_error *error) {
    return print(printer, put_message, exception, out, error);
}

bool pyu_printer_create(pyu_object_reader *objects, uint64_t interpreter, pyu_printer **printer,
                        pyu_error *error) {
    *printer = calloc(1, sizeof **printer);
    if (!*printer)
        return PYU_FAIL_MEMORY(error);
    (*printer)->objects = objects;
    (*printer)->layout = objects->layout;
    (*printer)->classifier = pyu_classifier_open(objects, interpreter);
    return true;
}

void pyu_printer_destroy(pyu_printer *printer) {
    if (!printer)
        return;
    pyu_classifier_free(&printer->classifier);
    free(printer);
}
