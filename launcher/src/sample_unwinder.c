#include "sample_unwinder.h"

#include "base/utf8.h"

#include <string.h>

enum { MAX_FRAMES = 100000 };

struct pyu_sample_unwinder {
    pyu_unwinder *unwinder;
    const pyu_tracer *tracer;
    const char *interpreter; /* the unwinder's own string for that module */
    bool shows_plumbing;
    PYU_ARRAY(pyu_native_frame) frames;
};

pyu_sample_unwinder *pyu_sample_unwinder_create(pyu_unwinder *unwinder, const pyu_tracer *tracer,
                                                uint64_t runtime, bool shows_plumbing) {
    const char *interpreter = NULL;
    if (!pyu_unwinder_load(unwinder, runtime, &interpreter))
        return NULL;
    pyu_sample_unwinder *self = malloc(sizeof *self);
    if (self)
        *self = (pyu_sample_unwinder){unwinder, tracer, interpreter, shows_plumbing, {0}};
    return self;
}

void pyu_sample_unwinder_destroy(pyu_sample_unwinder *unwinder) {
    if (unwinder)
        free(unwinder->frames.items);
    free(unwinder);
}

static const char *as_text(const char *name) {
    return !name || pyu_is_utf8((const uint8_t *)name, strlen(name)) ? name : "<not UTF-8>";
}

bool pyu_sample_unwinder_unwind(void *context, uint64_t tid, uint64_t pthread,
                                pyu_native_stack *stack) {
    (void)tid; /* which is unknown before 3.11, and another in a PID namespace */
    pyu_sample_unwinder *self = context;
    stack->shows_plumbing = self->shows_plumbing;
    const pyu_thread_copy *copy = pyu_tracer_copy_of_pthread(self->tracer, pthread);
    if (!copy)
        return true; /* the profile marks its native frames as missing */
    pyu_memory memory;
    pyu_thread_copy_memory(copy, &memory);
    pyu_unwound unwound;
    pyu_error error;
    if (!pyu_unwinder_unwind(self->unwinder, &copy->registers, &memory, MAX_FRAMES, false, &unwound,
                             &error) ||
        !PYU_RESERVE(self->frames, unwound.count))
        return false;
    for (size_t i = 0; i < unwound.count; i++) {
        const pyu_unwound_frame *frame = &unwound.frames[i];
        self->frames.items[i] = (pyu_native_frame){
            .stack_start = frame->sp,
            .stack_end = i + 1 < unwound.count ? frame[1].sp : 0,
            .function = as_text(frame->function),
            .module = frame->module ? as_text(basename(frame->module)) : NULL,
            .in_interpreter = frame->module && frame->module == self->interpreter,
        };
    }
    stack->frames = self->frames.items;
    stack->count = unwound.count;
    stack->is_whole = !unwound.problem && unwound.count < MAX_FRAMES;
    return true;
}
