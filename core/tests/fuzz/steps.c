/* The stepper, on a thread that runs. The choice is the kind and the registers. */
#include "exercise.h"

enum { KINDS = PYU_STEP_OUT + 1, MOST_REGISTERS = 3, ADVANCES = 60 };

static pyu_stepper *begin_step(const pyu_runtime *runtime, pyu_step_kind kind, uint32_t registers) {
    pyu_error error;
    pyu_inspector *inspector = NULL;
    pyu_stepper *stepper = NULL;
    pyu_position top;
    size_t count = 0;
    if (!check_outcome(pyu_positions_find(runtime, 0, &top, 1, &count, &error), &error) || !count)
        return NULL;
    CHECK(pyu_inspector_open(runtime, &inspector, &error));
    /* The thread may have gone between the two reads. */
    if (top.thread < pyu_snapshot_thread_count(pyu_inspector_snapshot(inspector)))
        check_outcome(pyu_stepper_open(inspector, runtime, top.thread, top.frame, kind, registers,
                                       false, &stepper, &error),
                      &error);
    pyu_inspector_destroy(inspector);
    return stepper;
}

static void check_step(const pyu_step *step, pyu_step_kind kind, uint32_t registers) {
    CHECK(step->state <= PYU_STEP_NO_FRAMES && step->passed_unit >= -1);
    CHECK(kind != PYU_STEP_OUT || step->state != PYU_STEP_AT_LINE);
    CHECK(step->watch_count <= registers);
    /* With nothing to wait for, the program would run away. */
    CHECK(step->state != PYU_STEP_RUNNING || step->watch_count > 0);
    for (size_t i = 0; i < step->watch_count; i++) {
        uint32_t size = step->watches[i].size;
        CHECK(size == 1 || size == 4 || size == 8);
    }
}

bool exercise_steps(const subject *given) {
    pyu_error error;
    pyu_runtime *runtime = NULL;
    if (!check_outcome(pyu_runtime_open(&given->target, &runtime, &error), &error))
        return false;
    pyu_step_kind kind = (pyu_step_kind)(given->choice % KINDS);
    uint32_t registers = 1 + (uint32_t)(given->choice / KINDS % MOST_REGISTERS);
    pyu_stepper *stepper = NULL;
    bool has_advanced = false;
    for (int i = 0; i < ADVANCES; i++) {
        const pyu_step *step = NULL;
        stepper = stepper ? stepper : begin_step(runtime, kind, registers);
        bool ok =
            stepper && check_outcome(pyu_stepper_advance(stepper, runtime, &step, &error), &error);
        if (ok)
            check_step(step, kind, registers);
        has_advanced |= ok;
        if (!ok || step->state != PYU_STEP_RUNNING) {
            pyu_stepper_destroy(stepper);
            stepper = NULL;
        }
        if (given->let_run)
            given->let_run(given->target.context);
    }
    pyu_stepper_destroy(stepper);
    pyu_runtime_destroy(runtime);
    return has_advanced;
}
