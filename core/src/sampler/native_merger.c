#include "sampler/native_merger.h"

#include "base/sized.h"
#include "unwind/garbage_collection.h"

static const pyu_native_frame GAP = {.function = "<native frames missing>"};

/* Without its address, so that a function is one place in the profile. */
static bool add_native(pyu_profile *profile, const pyu_native_frame *frame, uint32_t *node,
                       pyu_error *error) {
    const char *function = frame->function ? frame->function : "??";
    const char *module = frame->module ? frame->module : "";
    pyu_interner *interner = &profile->interner;
    pyu_location location = {.line = PYU_NO_LINE, .kind = PYU_FRAME_NATIVE};
    uint32_t index = 0;
    return pyu_intern_string(interner, function, strlen(function), &location.function, error) &&
           pyu_intern_string(interner, module, strlen(module), &location.file, error) &&
           pyu_intern_location(interner, location, &index, error) &&
           pyu_profile_node(profile, *node, index, node, error);
}

static bool add_collection(pyu_profile *profile, uint32_t *node, pyu_error *error) {
    uint32_t marker = 0;
    return pyu_intern_collection(&profile->interner, &marker, error) &&
           pyu_profile_node(profile, *node, marker, node, error);
}

bool pyu_native_merger_node(pyu_native_merger *merger, pyu_profile *profile,
                            const pyu_thread_state *runner, const pyu_stack *stack, size_t gc_depth,
                            uint32_t *node, pyu_error *error) {
    pyu_native_stack native = {.struct_size = sizeof native};
    if (!merger->unwind(merger->context, runner->tid, runner->pthread, &native))
        return PYU_FAIL(error, PYU_CANCELLED, 0, "the native unwind was given up");
    if (!pyu_check_size(native.struct_size, PYU_SIZE_THROUGH(pyu_native_stack, shows_plumbing),
                        "pyu_native_stack", error))
        return false;
    native.struct_size =
        pyu_min(native.struct_size, sizeof native); /* a newer caller's is larger */
    size_t depth = stack->frames.count;
    if (!PYU_RESERVE(merger->anchors, depth) || !PYU_RESERVE(merger->merged, depth + native.count))
        return PYU_FAIL_MEMORY(error);
    for (size_t i = 0; i < depth; i++)
        merger->anchors.items[i] = stack->frames.items[depth - 1 - i].anchor;
    const pyu_merged_frame *merged = merger->merged.items;
    size_t count = pyu_merge_frames(merger->anchors.items, depth, &native, merger->merged.items);

    *node = PYU_NONE;
    bool ok = true;
    while (ok && count-- > 0) {
        pyu_merged_frame frame = merged[count];
        if (frame.python == PYU_NONE) {
            ok = add_native(profile, &native.frames[frame.native], node, error);
            continue;
        }
        size_t level = depth - frame.python;
        bool ends_gap =
            frame.native == PYU_NONE && (count == 0 || merged[count - 1].native != PYU_NONE);
        ok = pyu_profile_node(profile, *node, stack->frames.items[level - 1].location, node,
                              error) &&
             (level != gc_depth || add_collection(profile, node, error)) &&
             (!ends_gap || add_native(profile, &GAP, node, error));
    }
    return ok;
}

void pyu_native_merger_free(pyu_native_merger *merger) {
    free(merger->anchors.items);
    free(merger->merged.items);
}
