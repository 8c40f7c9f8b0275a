/* Puts Python frames in the place of the native frames that run them. */
#include "base/sized.h"
#include "unwind/plumbing.h"

typedef struct search {
    const pyu_native_stack *native;
    size_t from; /* no later Python frame is run by a native frame before this one */
    bool can_count;
} search;

/* Each Python frame must have one evaluation, as far as the unwind goes. The innermost native
 * frame may be one that has not yet linked its Python frame, or has unlinked it. */
static void prepare_count(search *runners, size_t python_count) {
    const pyu_native_stack *native = runners->native;
    size_t evaluations = 0;
    for (size_t i = 0; i < native->count; i++)
        evaluations += pyu_is_evaluation(&native->frames[i]);
    if (evaluations == python_count + 1 && pyu_is_evaluation(&native->frames[0])) {
        runners->from = 1;
        evaluations--;
    }
    runners->can_count =
        evaluations == python_count || (evaluations < python_count && !native->is_whole);
}

static uint32_t find_runner(search *runners, uint64_t anchor) {
    bool by_count = anchor == PYU_ANCHOR_BY_COUNT;
    if (!anchor || (by_count && !runners->can_count))
        return PYU_NONE;
    for (size_t i = runners->from; i < runners->native->count; i++) {
        const pyu_native_frame *frame = &runners->native->frames[i];
        /* The frame that leaves a signal's own stack can span any address. */
        bool holds = anchor >= frame->stack_start && anchor < frame->stack_end &&
                     (frame->in_interpreter || pyu_is_evaluation(frame));
        if (by_count ? pyu_is_evaluation(frame) : holds) {
            runners->from = i + by_count;
            return (uint32_t)i;
        }
    }
    runners->can_count = false;
    return PYU_NONE;
}

typedef struct output {
    const pyu_native_stack *native;
    pyu_merged_frame *frames;
    size_t count, next_native, next_python;
} output;

/* The innermost frame is where the thread is, so it shows whatever it is. */
static void add_native_before(output *merged, size_t end) {
    const pyu_native_stack *native = merged->native;
    for (; merged->next_native < end; merged->next_native++) {
        size_t index = merged->next_native;
        if (native->shows_plumbing || index == 0 || !pyu_is_plumbing(&native->frames[index]))
            merged->frames[merged->count++] = (pyu_merged_frame){PYU_NONE, (uint32_t)index};
    }
}

static void add_python_before(output *merged, size_t end, uint32_t runner) {
    for (; merged->next_python < end; merged->next_python++)
        merged->frames[merged->count++] = (pyu_merged_frame){(uint32_t)merged->next_python, runner};
}

size_t pyu_merge_frames(const uint64_t *anchors, size_t count, const pyu_native_stack *given,
                        pyu_merged_frame *frames) {
    pyu_native_stack copy;
    pyu_error ignored; /* the copy is then empty, and every Python frame shows as unplaced */
    (void)PYU_COPY_SIZED(pyu_native_stack, shows_plumbing, &copy, given, &ignored);
    const pyu_native_stack *native = &copy;
    search runners = {.native = native};
    output merged = {.native = native, .frames = frames};
    if (count && anchors[0] == PYU_ANCHOR_BY_COUNT)
        prepare_count(&runners, count);
    uint32_t runner = PYU_NONE;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || anchors[i] != anchors[i - 1] || anchors[i] == PYU_ANCHOR_BY_COUNT)
            runner = find_runner(&runners, anchors[i]);
        if (runner == PYU_NONE)
            continue;
        add_native_before(&merged, runner);
        add_python_before(&merged, i, PYU_NONE);
        add_python_before(&merged, i + 1, runner);
        merged.next_native = (size_t)runner + !native->shows_plumbing;
    }
    add_native_before(&merged, native->count);
    add_python_before(&merged, count, PYU_NONE);
    return merged.count;
}
