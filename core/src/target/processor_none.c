/* The stand-in for systems where a thread cannot choose its processor. */
#include "target/processor.h"

pyu_priority pyu_set_priority(pyu_priority most) {
    (void)most;
    return PYU_PRIORITY_ORDINARY;
}

void pyu_wake_punctually(void) {
}

int pyu_current_processor(void) {
    return -1;
}

bool pyu_may_use_processor(int processor) {
    (void)processor;
    return false;
}

bool pyu_move_to_processor(int processor) {
    return pyu_may_use_processor(processor);
}

bool pyu_move_off_processor(int processor) {
    return pyu_may_use_processor(processor);
}
