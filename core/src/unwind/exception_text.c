#include "unwind/exception_text.h"

#include "objects/str.h"
#include "repr/repr.h"
#include "unwind/exceptions.h"

enum { MAX_BARE_MESSAGE = 4096 };

/* Before 3.12 a raised exception may still be a class and its arguments: none, one or a tuple. */
static bool print_message(pyu_object_reader *objects, pyu_printer *printer, uint64_t value,
                          pyu_bytes *text, pyu_error *error) {
    if (!value)
        return true;
    pyu_type type;
    if (!pyu_read_type_of(objects, value, &type, error))
        return !pyu_error_is_fatal(error) && pyu_print_value(printer, value, text, error);
    if (type.flags & PYU_TYPE_EXCEPTION)
        return pyu_print_exception_message(printer, value, text, error);
    pyu_str str;
    bool is_str = pyu_locate_str(objects, value, &str, "the message", error);
    if (is_str && str.length > MAX_BARE_MESSAGE)
        return pyu_print_value(printer, value, text, error);
    if (is_str && pyu_read_str(objects, &str, str.length, text, "the message", error))
        return true;
    text->count = 0;
    return !pyu_error_is_fatal(error) && pyu_print_value(printer, value, text, error);
}

static bool print_exception(pyu_walker *walker, uint64_t interpreter, uint64_t type, uint64_t value,
                            pyu_thread *thread, pyu_error *error) {
    pyu_object_reader *objects = walker->objects;
    pyu_interner *interner = walker->interner;
    pyu_printer *printer = NULL;
    pyu_bytes name = {0};
    pyu_bytes message = {0};
    bool ok = pyu_printer_create(objects, interpreter, &printer, error) &&
              pyu_print_type_name(printer, type, &name, error) &&
              print_message(objects, printer, value, &message, error) &&
              pyu_intern_string(interner, name.items, name.count, &thread->exception_type, error) &&
              pyu_intern_string(interner, message.items, message.count, &thread->exception_message,
                                error);
    free(name.items);
    free(message.items);
    pyu_printer_destroy(printer);
    return ok;
}

bool pyu_describe_exception(pyu_walker *walker, const pyu_thread_state *state, pyu_thread *thread,
                            pyu_error *error) {
    pyu_object_reader *objects = walker->objects;
    const pyu_layout *layout = objects->layout;
    const char *what = "the exception";
    uint64_t type = state->raised;
    uint64_t value = state->raised;
    bool ok = value || pyu_find_handled_exception(walker, state, &value, error);
    if (ok && !value)
        return true;
    if (state->raised && pyu_has(layout->thread_raised_value))
        ok = pyu_read_field(objects, state->address, layout->thread_raised_value, &value, what,
                            error);
    else if (ok)
        ok = pyu_read_field(objects, value, layout->object_type, &type, what, error);
    ok = ok && print_exception(walker, state->interpreter, type, value, thread, error);
    thread->exception = !ok             ? PYU_EXCEPTION_UNREADABLE
                        : state->raised ? PYU_EXCEPTION_RAISED
                                        : PYU_EXCEPTION_HANDLED;
    return ok || !pyu_error_is_fatal(error);
}
