/* Gives the sampler a thread's native frames, from the copy that the last stop made. */
#ifndef PYU_SHELL_SAMPLE_UNWINDER_H
#define PYU_SHELL_SAMPLE_UNWINDER_H

#include "native_unwinder.h"
#include "tracer.h"

typedef struct pyu_sample_unwinder pyu_sample_unwinder;

/* `runtime` is its address in the target. NULL if memory runs out. It owns neither argument. */
PYU_API pyu_sample_unwinder *pyu_sample_unwinder_create(pyu_unwinder *unwinder,
                                                        const pyu_tracer *tracer, uint64_t runtime,
                                                        bool shows_plumbing);
PYU_API void pyu_sample_unwinder_destroy(pyu_sample_unwinder *unwinder);
/* A pyu_unwind, whose context is one of these. */
PYU_API bool pyu_sample_unwinder_unwind(void *context, uint64_t tid, uint64_t pthread,
                                        pyu_native_stack *stack);

#endif
