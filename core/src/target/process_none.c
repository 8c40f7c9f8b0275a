/* The direct reader's stand-in. No process can be opened, so the rest is never reached. */
#include "base/error.h"
#include "target/process.h"

bool pyu_process_open(uint64_t pid, pyu_process **process, pyu_error *error) {
    (void)pid;
    *process = NULL;
    return PYU_FAIL(error, PYU_UNSUPPORTED, 0, "this build has no direct reader");
}

void pyu_process_destroy(pyu_process *process) {
    (void)process;
}

bool pyu_process_is_our_tracee(const pyu_process *process) {
    (void)process;
    return false;
}

const pyu_memory *pyu_process_memory(const pyu_process *process) {
    (void)process;
    return NULL;
}

uint64_t pyu_process_id(const pyu_process *process) {
    (void)process;
    return 0;
}

const char *pyu_process_read_path(const pyu_process *process) {
    (void)process;
    return "none";
}
