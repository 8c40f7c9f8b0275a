#include "unwind/heap_frames.h"

#include <inttypes.h>

bool pyu_check_heap_frame(const pyu_thread_state *thread, const pyu_raw_frame *frame,
                          bool is_caller, pyu_stack *stack, pyu_error *error) {
    /* A tracer is called before a frame starts and after it ends. */
    if (frame->executing || thread->in_tracer)
        return true;
    /* A generator drops its link as it yields, and throw() passes through one without linking. */
    if (frame->has_generator && !frame->previous) {
        stack->fault = PYU_FAULT_NO_BASE_FRAME;
        return pyu_fail_corrupt(error, "the frame", frame->address,
                                "is a suspended generator's, and does not name its caller");
    }
    /* sys.call_tracing() hides that a tracer is running. */
    return !is_caller || frame->has_generator || thread->has_tracer ||
           pyu_fail_corrupt(error, "the frame", frame->address, "has a callee, but is not running");
}

bool pyu_check_evaluations(pyu_walker *walker, const pyu_thread_state *thread, int64_t depth,
                           pyu_stack *stack, pyu_error *error) {
    const pyu_layout *layout = walker->layout;
    /* A sampler would have to copy the whole C stack on each tick. */
    if (!pyu_has(layout->thread_root_cframe) || walker->plan)
        return true;
    /* Each evaluation adds a C frame to the one that the thread state holds. */
    uint64_t root = thread->address + (uint64_t)layout->thread_root_cframe;
    uint64_t cframe = thread->cframe;
    for (int64_t passed = 0; cframe != root && passed < depth; passed++) {
        const uint8_t *copy =
            pyu_fetch(walker, cframe, (size_t)layout->cframe_extent, "the C frame", error);
        if (!copy) /* a core may lack the C stack, which says nothing against the chain */
            return !pyu_error_is_fatal(error);
        cframe = pyu_load_word(copy, layout->cframe_previous);
    }
    if (cframe == root)
        return true;
    stack->has_own_end = depth > 0;
    stack->fault = PYU_FAULT_NO_BASE_FRAME;
    return PYU_FAIL(error, PYU_CORRUPT, cframe,
                    "the chain has %" PRId64 " frames, and the C stack is running more", depth);
}
