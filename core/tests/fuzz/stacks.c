/* A snapshot, and then ticks while the memory changes. The choice is the kind of sampling. */
#include "exercise.h"

#include "base/array.h"

enum { TICKS = 9 };

static bool unwind(void *context, uint64_t tid, uint64_t pthread, pyu_native_stack *stack) {
    static const pyu_native_frame frames[] = {
        {0, 4096, "pause", "libc.so.6", false},
        {4096, UINT64_C(1) << 47, "_PyEval_EvalFrameDefault", "python", true},
        {UINT64_C(1) << 47, UINT64_MAX, NULL, NULL, false},
    };
    (void)context, (void)pthread;
    *stack = (pyu_native_stack){sizeof *stack, frames, PYU_COUNT_OF(frames), tid % 2, false};
    return true;
}

static const pyu_sampler_options samplings[] = {
    {.mode = PYU_MODE_WALL},
    {.mode = PYU_MODE_GIL},
    {.mode = PYU_MODE_EXCEPTION},
    {.unwind = unwind},
};

static void check_thread(const pyu_catalog *catalog, const pyu_thread *thread) {
    CHECK((thread->fault == PYU_FAULT_NONE) == !thread->problem);
    CHECK(!thread->fault || pyu_fault_name(thread->fault));
    check_message(thread->problem);
    check_optional_string(catalog, thread->name);
    check_frames(catalog, thread->frames, thread->frame_count);
}

bool exercise_stacks(const subject *given) {
    pyu_error error;
    pyu_runtime *runtime = NULL;
    pyu_snapshot *snapshot = NULL;
    if (!check_outcome(pyu_runtime_open(&given->target, &runtime, &error), &error))
        return false;
    CHECK(pyu_snapshot_take(runtime, NULL, &snapshot, &error));
    check_catalog(pyu_snapshot_catalog(snapshot));
    check_message(pyu_snapshot_problem(snapshot));
    size_t frames = 0;
    for (size_t i = 0; i < pyu_snapshot_thread_count(snapshot); i++) {
        check_thread(pyu_snapshot_catalog(snapshot), pyu_snapshot_thread(snapshot, i));
        frames += pyu_snapshot_thread(snapshot, i)->frame_count;
    }
    pyu_snapshot_destroy(snapshot);
    const pyu_sampler_options *options = &samplings[given->choice % PYU_COUNT_OF(samplings)];
    bool has_samples = exercise_collector(given, runtime, options, TICKS);
    pyu_runtime_destroy(runtime);
    return frames > 0 || has_samples;
}
