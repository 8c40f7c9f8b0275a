/* The one way in which the library keeps the target still while it reads. pyunwind.h has pyu_hold,
 * which preemption, a debugger's stop and the launcher's ptrace implement. */
#ifndef PYU_TARGET_HOLD_H
#define PYU_TARGET_HOLD_H

#include "pyunwind.h"

typedef void pyu_held_work(void *context); /* what a pyu_work points to */

#endif
