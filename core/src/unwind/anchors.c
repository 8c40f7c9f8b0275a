#include "unwind/anchors.h"

/* In 3.10 each frame has a C frame. In 3.11 a C frame names the innermost frame that it runs. */
static bool follow_cframes(pyu_anchoring *anchoring, pyu_walker *walker,
                           const pyu_thread_state *thread, const pyu_raw_frame *frame,
                           pyu_error *error) {
    const pyu_layout *layout = walker->layout;
    bool names_frame = pyu_has(layout->cframe_frame);
    if (!pyu_is_on_c_stack(thread, anchoring->older)) {
        anchoring->is_lost |= !names_frame;
        return true;
    }
    const uint8_t *copy =
        pyu_fetch(walker, anchoring->older, (size_t)layout->cframe_extent, "the C frame", error);
    if (!copy) {
        anchoring->current = anchoring->older = 0;
    } else if (!names_frame || pyu_load_word(copy, layout->cframe_frame) == frame->address) {
        anchoring->current = anchoring->older;
        anchoring->older = pyu_load_word(copy, layout->cframe_previous);
    }
    return copy || !pyu_error_is_fatal(error);
}

bool pyu_anchor_frame(pyu_anchoring *anchoring, pyu_walker *walker, const pyu_thread_state *thread,
                      const pyu_raw_frame *frame, pyu_stack *stack, pyu_error *error) {
    const pyu_layout *layout = walker->layout;
    if (layout->has_entry_frames) {
        if (!pyu_is_entry_frame(layout, frame))
            return true;
        anchoring->current = frame->address;
    } else if (pyu_has(layout->thread_cframe)) {
        if (!follow_cframes(anchoring, walker, thread, frame, error))
            return false;
    } else {
        anchoring->current = PYU_ANCHOR_BY_COUNT;
    }
    for (; anchoring->done < stack->frames.count; anchoring->done++)
        stack->frames.items[anchoring->done].anchor = anchoring->current;
    return true;
}

/* Where frames and C frames pair off only by their order, unequal counts leave no pair certain. */
void pyu_anchor_end(const pyu_anchoring *anchoring, const pyu_layout *layout,
                    const pyu_thread_state *thread, pyu_stack *stack) {
    if (!pyu_has(layout->thread_root_cframe) ||
        !(anchoring->is_lost || pyu_is_on_c_stack(thread, anchoring->older)))
        return;
    for (size_t i = 0; i < stack->frames.count; i++)
        stack->frames.items[i].anchor = 0;
}
