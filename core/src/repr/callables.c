/* partial, generators and weak references: objects that stand for a call or for another object. */
#include "objects/generator.h"
#include "repr/calls.h"

static bool put_keywords(pyu_printer *printer, uint64_t dict) {
    pyu_items items;
    if (!pyu_dict_items(printer->objects, dict, &items, &printer->error) ||
        !pyu_expect(printer, dict, items.count <= PYU_SCANNED_ENTRIES))
        return false;
    for (;;) {
        uint64_t name = 0;
        uint64_t value = 0;
        if (!pyu_items_next(printer->objects, &items, &name, &value, &printer->error))
            return false;
        if (!name)
            return true;
        if (pyu_is_full(printer))
            return pyu_put(printer, ", ...");
        if (!pyu_put(printer, ", ") || !pyu_put_bare_str(printer, name, PYU_TEXT_CHARACTERS) ||
            !pyu_put(printer, "=") || !pyu_put_object(printer, value))
            return false;
    }
}

bool pyu_put_partial(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    struct {
        uint64_t function, arguments, keywords;
    } body;
    pyu_sequence arguments;
    if (pyu_is_cycle(printer))
        return pyu_put(printer, "...");
    return pyu_peek_body(printer, object, &body, sizeof body) &&
           pyu_locate_sequence(printer->objects, body.arguments, &arguments, &printer->error) &&
           pyu_open_call(printer, class, "functools.partial") &&
           pyu_put_object(printer, body.function) &&
           pyu_put(printer, arguments.count ? ", " : "") &&
           pyu_put_items(printer, &arguments, NULL) && put_keywords(printer, body.keywords) &&
           pyu_close_call(printer, object, class);
}

bool pyu_put_generator(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    static const char *const states[] = {
        [PYU_GENERATOR_NEW] = "not started",
        [PYU_GENERATOR_SUSPENDED] = "suspended at ",
        [PYU_GENERATOR_RUNNING] = "running",
        [PYU_GENERATOR_FINISHED] = "finished",
    };
    pyu_generator generator;
    if (!pyu_read_generator(printer->objects, object, &generator, &printer->error) ||
        !pyu_put_format(printer, "<%s object ", pyu_describe_library(class->library)->name) ||
        !pyu_put_bare_str(printer, generator.name, PYU_TEXT_CHARACTERS) ||
        !pyu_put_format(printer, " at 0x%" PRIx64 ", %s", object, states[generator.state]))
        return false;
    return (generator.state != PYU_GENERATOR_SUSPENDED ||
            pyu_put_bare_str(printer, generator.file, PYU_TEXT_CHARACTERS)) &&
           (generator.line == PYU_NO_LINE || pyu_put_format(printer, ":%d", generator.line)) &&
           pyu_put(printer, ">");
}

bool pyu_put_weak_reference(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    uint64_t target = 0;
    pyu_class referent;
    if (!pyu_peek_body(printer, object, &target, sizeof target) ||
        !pyu_peek_class(printer, target, &referent) || !pyu_put(printer, "<") ||
        !pyu_put_own_name(printer, class,
                          class->library == PYU_LIBRARY_WEAK_REFERENCE ? "weakref" : "weakproxy") ||
        !pyu_put_format(printer, " at 0x%" PRIx64 "; ", object))
        return false;
    bool ok = referent.kind == PYU_KIND_NONE
                  ? pyu_put(printer, "dead")
                  : pyu_put(printer, "to '") && pyu_put_type_name(printer, referent.type.address) &&
                        pyu_put_format(printer, "' at 0x%" PRIx64, target);
    return ok && pyu_close_brackets(printer, object);
}
