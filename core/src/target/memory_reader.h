/* Every read of the target goes through here. */
#ifndef PYU_TARGET_MEMORY_READER_H
#define PYU_TARGET_MEMORY_READER_H

#include "base/error.h"

#include <inttypes.h>

typedef struct pyu_block_cache pyu_block_cache;

typedef struct pyu_memory_reader {
    const pyu_target *target;
    bool caching;
    bool may_cancel; /* false on the sampler's thread, which must not call the debugger */
    uint32_t epoch;  /* cached blocks of other epochs are stale */
    uint32_t steps;
    pyu_block_cache *cache;
} pyu_memory_reader;

static inline pyu_memory_reader pyu_memory_reader_open(const pyu_target *target, bool may_cancel) {
    return (pyu_memory_reader){.target = target, .may_cancel = may_cancel};
}

/* Forgets all cached memory. While `caching`, small reads fetch and keep the block around them,
 * since a read through a debugger costs far more than the bytes that it moves. */
void pyu_memory_reader_restart(pyu_memory_reader *reader, bool caching);
void pyu_memory_reader_free(pyu_memory_reader *reader);

/* Counts one step of work, and now and then fails it if the user has cancelled. Reads do this
 * themselves. */
bool pyu_memory_reader_step(pyu_memory_reader *reader, pyu_error *error);

/* `what` names the thing for the error: "the frame". */
bool pyu_read(pyu_memory_reader *reader, uint64_t address, void *buffer, size_t size,
              const char *what, pyu_error *error);
bool pyu_read_word(pyu_memory_reader *reader, uint64_t address, uint64_t *word, const char *what,
                   pyu_error *error);
/* One attempt at exactly these bytes, whatever is cached. */
bool pyu_read_once(pyu_memory_reader *reader, uint64_t address, void *buffer, size_t size,
                   const char *what, pyu_error *error);
/* Call it before allocating a size that the target claims. It reads a byte of each further MiB, so
 * that one damaged word cannot exhaust this process's memory. */
bool pyu_probe(pyu_memory_reader *reader, uint64_t address, size_t size, const char *what,
               pyu_error *error);
/* One attempt at each range in order, in as few calls as the target allows. Returns how many were
 * read before the first that failed. */
size_t pyu_read_ranges(pyu_memory_reader *reader, const pyu_range *ranges, size_t count);

bool pyu_fail_unreadable(pyu_error *error, const char *what, uint64_t address);
/* "the frame at 0x10 " and then the complaint. */
static inline bool pyu_fail_corrupt(pyu_error *error, const char *what, uint64_t address,
                                    const char *complaint) {
    return PYU_FAIL(error, PYU_CORRUPT, address, "%s at 0x%" PRIx64 " %s", what, address,
                    complaint);
}

#endif
