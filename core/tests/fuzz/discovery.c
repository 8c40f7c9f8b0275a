/* Finding the runtime, with symbols and by a search alone. */
#include "exercise.h"

static bool discover(const pyu_target *target) {
    pyu_error error;
    pyu_runtime *runtime = NULL;
    if (!check_outcome(pyu_runtime_open(target, &runtime, &error), &error))
        return false;
    const pyu_runtime_info *info = pyu_runtime_describe(runtime);
    CHECK(info->phase <= PYU_PHASE_FINALIZED && info->found_by);
    check_message(info->warning);
    pyu_runtime_destroy(runtime);
    return true;
}

bool exercise_discovery(const subject *given) {
    pyu_target nameless = given->target;
    nameless.lookup = NULL;
    (void)discover(&nameless);
    return discover(&given->target);
}
