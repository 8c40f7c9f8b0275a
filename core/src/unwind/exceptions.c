#include "unwind/exceptions.h"

#include "base/cycle.h"

/* The thread has one item, and each running generator another. An unused one holds NULL or None. */
bool pyu_find_handled_exception(pyu_walker *walker, const pyu_thread_state *thread,
                                uint64_t *exception, pyu_error *error) {
    pyu_object_reader *objects = walker->objects;
    const pyu_layout *layout = objects->layout;
    const char *what = "the exception state";
    *exception = 0;
    uint64_t item = thread->handler;
    for (pyu_cycle_finder finder = {0}; item;) {
        if (finder.steps > PYU_MAX_FRAMES || !pyu_is_pointer(item) ||
            pyu_closes_cycle(&finder, item))
            return pyu_fail_corrupt(error, what, item, "is damaged");
        const uint8_t *copy = pyu_fetch(walker, item, (size_t)layout->handler_extent, what, error);
        if (!copy || !pyu_memory_reader_step(&objects->reader, error))
            return false;
        uint64_t value = pyu_load_word(copy, layout->handler_value);
        item = pyu_load_word(copy, layout->handler_previous);
        if (!value)
            continue;
        pyu_type type;
        copy = pyu_fetch(walker, value, (size_t)layout->object_extent, "the exception", error);
        if (!copy ||
            !pyu_read_type(objects, pyu_load_word(copy, layout->object_type), &type, error))
            return false;
        if (type.flags & PYU_TYPE_EXCEPTION) {
            *exception = value;
            break;
        }
    }
    return true;
}
