/* Decides whether a stack that was read from a running thread can be a sample, by reading again. */
#ifndef PYU_SAMPLER_VALIDATOR_H
#define PYU_SAMPLER_VALIDATOR_H

#include "sampler/call_history.h"
#include "sampler/thread_reader.h"

typedef struct pyu_validator {
    pyu_thread_reader *reader;
    pyu_call_history calls;
    pyu_stack again;
} pyu_validator;

static inline pyu_validator pyu_validator_open(pyu_thread_reader *reader) {
    return (pyu_validator){.reader = reader};
}

/* Call it after each read of a thread. It sets PYU_FAULT_UNCONFIRMED if a doubt remains. `is_quiet`
 * says that the thread cannot have run Python during the copy. Only a fatal error fails. */
bool pyu_validate(pyu_validator *validator, pyu_sampled_thread *thread,
                  const pyu_read_result *result, bool is_quiet, pyu_error *error);
void pyu_validator_free(pyu_validator *validator);

#endif
