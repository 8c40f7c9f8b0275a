/* A copy of some pages of a process, which keeps one moment after the process has run on. */
#ifndef PYU_SHELL_PAGE_COPY_H
#define PYU_SHELL_PAGE_COPY_H

#include "pyunwind.h"

typedef struct pyu_page_copy pyu_page_copy;

/* NULL if memory runs out. */
PYU_API pyu_page_copy *pyu_page_copy_create(const pyu_memory *source);
PYU_API void pyu_page_copy_destroy(pyu_page_copy *copy);
/* Until the start, these callbacks pass each read on to the source, and any thread may call them.
 * From then on they add each page that they lack to the copy, and answer from that. */
PYU_API const pyu_memory *pyu_page_copy_memory(const pyu_page_copy *copy);
PYU_API void pyu_page_copy_start(pyu_page_copy *copy);
/* Reads all of its pages again, in few calls and into memory that is already there. */
PYU_API void pyu_page_copy_refresh(pyu_page_copy *copy);
/* It grows when a read needs a page that the last refresh did not copy. */
PYU_API size_t pyu_page_copy_count(const pyu_page_copy *copy);
/* Drops the pages, and passes reads on again. */
PYU_API void pyu_page_copy_end(pyu_page_copy *copy);

#endif
