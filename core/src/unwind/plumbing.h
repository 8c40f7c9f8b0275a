/* Which native frames are only the interpreter's way of making a call. */
#ifndef PYU_UNWIND_PLUMBING_H
#define PYU_UNWIND_PLUMBING_H

#include "pyunwind.h"

bool pyu_is_evaluation(const pyu_native_frame *frame);
bool pyu_is_plumbing(const pyu_native_frame *frame);

#endif
