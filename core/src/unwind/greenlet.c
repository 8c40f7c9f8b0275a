#include "unwind/greenlet.h"

#include "objects/dict.h"

bool pyu_has_greenlets(pyu_object_reader *objects, uint64_t interpreter, bool *loaded,
                       pyu_error *error) {
    uint64_t module = 0;
    bool ok = pyu_module_get(objects, interpreter, "greenlet._greenlet", &module, error);
    *loaded = ok && module;
    return ok || !pyu_error_is_fatal(error);
}

/* In 3.11 a greenlet's chain looks like any other, but it starts from a C frame of its own, which
 * names no frame. */
static bool has_spare_cframe(pyu_object_reader *objects, const pyu_thread_state *thread,
                             size_t frame_count, bool *found, pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    const char *what = "the C frame";
    uint64_t cframe = thread->cframe;
    *found = false;
    for (size_t passed = 0; pyu_is_on_c_stack(thread, cframe) && !*found && passed <= frame_count;
         passed++) {
        uint64_t frame = 0;
        if (!pyu_read_field(objects, cframe, layout->cframe_frame, &frame, what, error) ||
            !pyu_read_field(objects, cframe, layout->cframe_previous, &cframe, what, error))
            return !pyu_error_is_fatal(error);
        *found = passed > 0 && !frame; /* the newest may not be filled in yet */
    }
    return true;
}

bool pyu_is_in_greenlet(pyu_object_reader *objects, const pyu_thread_state *thread,
                        const pyu_stack *stack, bool *found, pyu_error *error) {
    *found = stack->has_own_end;
    if (stack->fault == PYU_FAULT_NONE && pyu_has(objects->layout->frame_is_entry) &&
        !has_spare_cframe(objects, thread, stack->frames.count, found, error))
        return false;
    return !*found || pyu_has_greenlets(objects, thread->interpreter, found, error);
}
