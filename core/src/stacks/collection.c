#include "stacks/collection.h"

size_t pyu_collection_depth(const pyu_layout *layout, const pyu_interpreter *interpreter,
                            const pyu_thread_state *thread, const pyu_stack *stack,
                            bool sole_attached) {
    size_t depth = stack->frames.count;
    if (!interpreter->gc.collecting)
        return 0;
    if (pyu_has(layout->gc_frame)) {
        while (depth > 0 && stack->frames.items[depth - 1].address != interpreter->gc.frame)
            depth--;
        return depth;
    }
    pyu_gil gil = pyu_gil_of(&interpreter->gil, thread);
    return gil == PYU_GIL_HOLDS || (gil == PYU_GIL_DISABLED && sole_attached) ? depth : 0;
}

bool pyu_intern_collection(pyu_interner *interner, uint32_t *location, pyu_error *error) {
    pyu_location marker = {.line = PYU_NO_LINE, .kind = PYU_FRAME_GC};
    return pyu_intern_string(interner, "<GC>", 4, &marker.function, error) &&
           pyu_intern_string(interner, "", 0, &marker.file, error) &&
           pyu_intern_location(interner, marker, location, error);
}
