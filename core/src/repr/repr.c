#include "repr/printer.h"

#include <stdarg.h>
#include <stdio.h>

enum { MESSAGE_CHARACTERS = 2000 };

bool pyu_put(pyu_printer *printer, const char *text) {
    return !*text || pyu_bytes_append(printer->out, text, strlen(text)) ||
           PYU_FAIL_MEMORY(&printer->error);
}

bool pyu_put_format(pyu_printer *printer, const char *format, ...) {
    char text[2 * PYU_TYPE_NAME_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return pyu_put(printer, text);
}

static const struct form {
    pyu_put_function *put;
    bool is_literal; /* so the name of a subclass goes around it */
    const char *constant;
} forms[PYU_SHAPE_COUNT] = {
    [PYU_SHAPE_NONE] = {.constant = "None"},
    [PYU_SHAPE_ELLIPSIS] = {.constant = "Ellipsis"},
    [PYU_SHAPE_NOT_IMPLEMENTED] = {.constant = "NotImplemented"},
    [PYU_SHAPE_INT] = {.put = pyu_put_int, .is_literal = true},
    [PYU_SHAPE_FLOAT] = {.put = pyu_put_float, .is_literal = true},
    [PYU_SHAPE_COMPLEX] = {.put = pyu_put_complex, .is_literal = true},
    [PYU_SHAPE_STR] = {.put = pyu_put_str, .is_literal = true},
    [PYU_SHAPE_BYTES] = {.put = pyu_put_bytes, .is_literal = true},
    [PYU_SHAPE_LIST] = {.put = pyu_put_list, .is_literal = true},
    [PYU_SHAPE_DICT] = {.put = pyu_put_dict, .is_literal = true},
    [PYU_SHAPE_BOOL] = {.put = pyu_put_bool},
    [PYU_SHAPE_BYTEARRAY] = {.put = pyu_put_bytearray},
    [PYU_SHAPE_TUPLE] = {.put = pyu_put_tuple},
    [PYU_SHAPE_SET] = {.put = pyu_put_set},
    [PYU_SHAPE_FROZENSET] = {.put = pyu_put_set},
    [PYU_SHAPE_FUNCTION] = {.put = pyu_put_python_function},
    [PYU_SHAPE_BUILTIN] = {.put = pyu_put_builtin},
    [PYU_SHAPE_METHOD] = {.put = pyu_put_method},
    [PYU_SHAPE_CLASS] = {.put = pyu_put_class},
    [PYU_SHAPE_MODULE] = {.put = pyu_put_module},
    [PYU_SHAPE_EXCEPTION] = {.put = pyu_put_exception},
    [PYU_SHAPE_INSTANCE] = {.put = pyu_put_instance},
};

static bool put_by_shape(pyu_printer *printer, uint64_t object) {
    pyu_class class;
    if (!pyu_class_of(printer, object, &class))
        return false;
    const struct form *form = &forms[class.shape];
    if (form->constant)
        return pyu_put(printer, form->constant);
    if (!form->is_literal || !class.is_subclass)
        return form->put(printer, object, &class);
    return pyu_put_short_type_name(printer, class.type.address) && pyu_put(printer, "(") &&
           form->put(printer, object, &class) && pyu_put(printer, ")");
}

/* Replaces what was printed from `start` on. */
static bool put_unreadable(pyu_printer *printer, size_t start, uint64_t object) {
    printer->out->count = start;
    return pyu_can_go_on(printer) &&
           pyu_put_format(printer, "<unreadable at 0x%" PRIx64 ">", object);
}

bool pyu_put_object(pyu_printer *printer, uint64_t object) {
    if (printer->depth >= PYU_VALUE_DEPTH)
        return pyu_put(printer, "...");
    size_t start = printer->out->count;
    printer->path[printer->depth++] = object;
    bool ok = put_by_shape(printer, object);
    printer->depth--;
    return ok || put_unreadable(printer, start, object);
}

static bool put_message(pyu_printer *printer, uint64_t exception) {
    pyu_class class;
    uint64_t args = 0;
    uint64_t first = 0;
    pyu_sequence sequence;
    if (!pyu_class_of(printer, exception, &class))
        return false;
    if (class.shape != PYU_SHAPE_EXCEPTION)
        return pyu_reject(printer, exception);
    if (!pyu_peek_field(printer, exception, printer->layout->exception_args, &args))
        return false;
    if (!args) /* a MemoryError that was made in advance */
        return true;
    if (!pyu_locate_tuple(printer, args, &sequence))
        return false;
    if (sequence.count == 0)
        return true;
    if (sequence.count == 1 && pyu_peek_item(printer, &sequence, 0, &first) &&
        pyu_class_of(printer, first, &class) && class.shape == PYU_SHAPE_STR)
        return pyu_put_bare_str(printer, first, MESSAGE_CHARACTERS);
    return pyu_can_go_on(printer) && pyu_put_object(printer, args);
}

static bool print(pyu_printer *printer, bool (*put)(pyu_printer *, uint64_t), uint64_t object,
                  pyu_bytes *out, pyu_error *error) {
    size_t start = out->count;
    printer->error.status = PYU_OK;
    printer->out = out;
    printer->end = start + PYU_VALUE_BYTES;
    bool ok = put(printer, object) || put_unreadable(printer, start, object);
    printer->out = NULL;
    if (!ok)
        *error = printer->error;
    return ok;
}

bool pyu_print_value(pyu_printer *printer, uint64_t object, pyu_bytes *out, pyu_error *error) {
    return print(printer, pyu_put_object, object, out, error);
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
    if (pyu_learn_builtins(*printer, interpreter))
        return true;
    *error = (*printer)->error;
    pyu_printer_destroy(*printer);
    *printer = NULL;
    return false;
}

void pyu_printer_destroy(pyu_printer *printer) {
    if (!printer)
        return;
    pyu_map_clear(&printer->name_index);
    pyu_map_clear(&printer->class_index);
    free(printer->names.items);
    free(printer->classes.items);
    free(printer);
}
