/* The stand-in for systems that do not tell which pages are in use. */
#include "target/page_use.h"

pyu_page_use pyu_page_use_open(const pyu_process *process) {
    (void)process;
    return (pyu_page_use){-1};
}

void pyu_page_use_close(pyu_page_use *use) {
    use->file = -1;
}

uint64_t pyu_unused_bytes(const pyu_page_use *use, uint64_t address, uint64_t size) {
    (void)use, (void)address, (void)size;
    return 0;
}
