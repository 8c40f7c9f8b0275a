/* Where and how promptly the calling thread runs. Nothing here touches another thread. */
#ifndef PYU_TARGET_PROCESSOR_H
#define PYU_TARGET_PROCESSOR_H

#include <stdbool.h>

/* From the least prompt to the most. */
typedef enum pyu_priority {
    PYU_PRIORITY_ORDINARY,
    PYU_PRIORITY_SHORT_SLICE, /* needs no privilege, but Linux 6.12 */
    PYU_PRIORITY_REAL_TIME,   /* the thread must then never spin */
} pyu_priority;

/* Takes the best that is allowed, up to `most`, and returns it. */
pyu_priority pyu_set_priority(pyu_priority most);
/* By default the kernel puts a wake-up off, to share it with one of the target's own timers. */
void pyu_wake_punctually(void);

/* -1 if unknown. */
int pyu_current_processor(void);
/* These three keep within the processors that this process's main thread may use. */
bool pyu_may_use_processor(int processor);
bool pyu_move_to_processor(int processor);
bool pyu_move_off_processor(int processor);

#endif
