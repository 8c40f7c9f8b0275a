/* Functions, methods, classes and modules. */
#include "objects/str.h"
#include "repr/printer.h"

static bool put_function_name(pyu_printer *printer, uint64_t function) {
    uint64_t name = 0;
    return pyu_peek_field(printer, function, printer->layout->function_name, &name) &&
           pyu_put_bare_str(printer, name, PYU_TEXT_CHARACTERS);
}

bool pyu_put_function(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    (void)class;
    return pyu_put(printer, "<function ") && put_function_name(printer, object) &&
           pyu_put_format(printer, " at 0x%" PRIx64 ">", object);
}

bool pyu_put_builtin(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    uint64_t definition = 0;
    uint64_t text = 0;
    uint64_t self = 0;
    pyu_c_name name;
    pyu_class owner = {.kind = PYU_KIND_MODULE};
    if (!pyu_peek_field(printer, object, printer->layout->builtin_definition, &definition) ||
        !pyu_peek_field(printer, object, printer->layout->builtin_self, &self) ||
        (self && !pyu_peek_class(printer, self, &owner)))
        return false;
    /* The name is in the binary, which a core may lack. */
    if (!pyu_peek(printer, definition, &text, sizeof text) ||
        !pyu_read_c_name(printer->objects, text, &name, &printer->error))
        return pyu_can_go_on(printer) && pyu_put_instance(printer, object, class);
    if (owner.kind == PYU_KIND_MODULE)
        return pyu_put_format(printer, "<built-in function %s>", name.text);
    return pyu_put_format(printer, "<built-in method %s of ", name.text) &&
           pyu_put_type_name(printer, owner.type.address) &&
           pyu_put_format(printer, " object at 0x%" PRIx64 ">", self);
}

bool pyu_put_method(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    (void)class;
    uint64_t function = 0;
    uint64_t self = 0;
    pyu_class callable;
    return pyu_peek_field(printer, object, printer->layout->method_function, &function) &&
           pyu_peek_field(printer, object, printer->layout->method_self, &self) &&
           pyu_peek_class(printer, function, &callable) && pyu_put(printer, "<bound method ") &&
           (callable.kind == PYU_KIND_FUNCTION ? put_function_name(printer, function)
                                               : pyu_put(printer, "?")) &&
           pyu_put(printer, " of ") && pyu_put_object(printer, self) && pyu_put(printer, ">");
}

static bool is_str(pyu_printer *printer, uint64_t object) {
    pyu_class class;
    return object && pyu_peek_class(printer, object, &class) && class.kind == PYU_KIND_STR;
}

static bool equals(pyu_printer *printer, uint64_t object, const char *text) {
    bool equal = false;
    return object && pyu_str_equals(printer->objects, object, text, &equal, &printer->error) &&
           equal;
}

bool pyu_put_class(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    (void)class;
    pyu_type type;
    uint64_t module = 0;
    if (!pyu_read_type(printer->objects, object, &type, &printer->error) ||
        !pyu_put(printer, "<class '"))
        return false;
    if ((type.flags & PYU_TYPE_HEAP) &&
        !pyu_class_get(printer->objects, object, "__module__", &module, &printer->error))
        return false;
    if (is_str(printer, module) && !equals(printer, module, "builtins") &&
        (!pyu_put_bare_str(printer, module, PYU_TEXT_CHARACTERS) || !pyu_put(printer, ".")))
        return false;
    return pyu_can_go_on(printer) && pyu_put_type_name(printer, object) && pyu_put(printer, "'>");
}

/* The oldest versions give sys and builtins no origin. */
static bool has_builtin_loader(pyu_printer *printer, uint64_t module) {
    uint64_t loader = 0;
    uint64_t name = 0;
    pyu_class class;
    return pyu_attribute_get(printer->objects, module, "__loader__", &loader, &printer->error) &&
           pyu_peek_class(printer, loader, &class) && class.kind == PYU_KIND_CLASS &&
           pyu_peek_field(printer, loader, printer->layout->heap_type_name, &name) &&
           equals(printer, name, "BuiltinImporter");
}

bool pyu_put_module(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    (void)class;
    pyu_object_reader *objects = printer->objects;
    uint64_t name = 0;
    uint64_t file = 0;
    uint64_t spec = 0;
    uint64_t origin = 0;
    if (!pyu_attribute_get(objects, object, "__name__", &name, &printer->error) ||
        !pyu_attribute_get(objects, object, "__file__", &file, &printer->error) ||
        !pyu_attribute_get(objects, object, "__spec__", &spec, &printer->error) ||
        !pyu_attribute_get(objects, spec, "origin", &origin, &printer->error) ||
        !pyu_put(printer, "<module ") ||
        !(is_str(printer, name) ? pyu_put_str(printer, name, class) : pyu_put(printer, "'?'")))
        return false;
    if (equals(printer, origin, "built-in") || has_builtin_loader(printer, object))
        return pyu_put(printer, " (built-in)>");
    if (equals(printer, origin, "frozen"))
        return pyu_put(printer, " (frozen)>");
    if (is_str(printer, file) &&
        (!pyu_put(printer, " from ") || !pyu_put_str(printer, file, class)))
        return false;
    return pyu_can_go_on(printer) && pyu_put(printer, ">");
}
