/* Which pages of a local process have ever been used. To read one that has not would make the
 * kernel map it, which takes time and adds to the process's page tables. */
#ifndef PYU_TARGET_PAGE_USE_H
#define PYU_TARGET_PAGE_USE_H

#include "pyunwind.h"

typedef struct pyu_page_use {
    int file; /* /proc/PID/pagemap, or -1 */
} pyu_page_use;

/* `process` may be NULL. Where the kernel does not tell, every page counts as used. */
pyu_page_use pyu_page_use_open(const pyu_process *process);
void pyu_page_use_close(pyu_page_use *use);
/* For private memory that maps no file: how many bytes from `address` on are sure to be zeros. It
 * looks at no more than `size`, and may stop short of that. */
uint64_t pyu_unused_bytes(const pyu_page_use *use, uint64_t address, uint64_t size);

#endif
