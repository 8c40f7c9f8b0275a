#include "target/page_use.h"

#include "base/array.h"
#include "target/process.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { PAGES_PER_READ = 512 };
static const uint64_t PRESENT_OR_SWAPPED = UINT64_C(3) << 62;

pyu_page_use pyu_page_use_open(const pyu_process *process) {
    char path[64];
    if (!process)
        return (pyu_page_use){-1};
    (void)snprintf(path, sizeof path, "/proc/%" PRIu64 "/pagemap", pyu_process_id(process));
    return (pyu_page_use){open(path, O_RDONLY | O_CLOEXEC)};
}

void pyu_page_use_close(pyu_page_use *use) {
    if (use->file >= 0)
        close(use->file);
    use->file = -1;
}

uint64_t pyu_unused_bytes(const pyu_page_use *use, uint64_t address, uint64_t size) {
    uint64_t entries[PAGES_PER_READ], page = (uint64_t)sysconf(_SC_PAGESIZE);
    if (use->file < 0 || address % page)
        return 0;
    ssize_t got = pread(use->file, entries, sizeof *entries * pyu_min(size / page, PAGES_PER_READ),
                        (off_t)(address / page * sizeof *entries));
    size_t count = got > 0 ? (size_t)got / sizeof *entries : 0, unused = 0;
    while (unused < count && !(entries[unused] & PRESENT_OR_SWAPPED))
        unused++;
    return unused * page;
}
