#include "target/memory_reader.h"

#include "base/array.h"
#include "base/error.h"

#include <inttypes.h>
#include <string.h>

/* A block need not be a page: one that cannot be read whole is never used. */
enum { BLOCK_SIZE = 4096, STEPS_PER_POLL = 256, PROBE_STEP = 1 << 20 };
#ifdef PYU_SANITIZED /* allocating a large cache would take most of a fuzzer's time */
enum { BLOCK_COUNT = 16 };
#else
enum { BLOCK_COUNT = 1024 };
#endif

struct pyu_block_cache {
    struct {
        uint64_t address;
        uint32_t epoch;
        bool readable;
    } tags[BLOCK_COUNT];
    uint8_t blocks[BLOCK_COUNT][BLOCK_SIZE];
};

bool pyu_fail_unreadable(pyu_error *error, const char *what, uint64_t address) {
    return PYU_FAIL(error, PYU_UNREADABLE, address, "cannot read %s at 0x%" PRIx64, what, address);
}

void pyu_memory_reader_restart(pyu_memory_reader *reader, bool caching) {
    reader->caching = caching;
    if (caching && ++reader->epoch == 0) {
        pyu_memory_reader_free(reader);
        reader->epoch = 1;
    }
}

void pyu_memory_reader_free(pyu_memory_reader *reader) {
    free(reader->cache);
    reader->cache = NULL;
}

bool pyu_memory_reader_step(pyu_memory_reader *reader, pyu_error *error) {
    const pyu_target *target = reader->target;
    if (!reader->may_cancel || !target->cancelled || ++reader->steps < STEPS_PER_POLL)
        return true;
    if (target->cancelled(target->context))
        return PYU_FAIL(error, PYU_CANCELLED, 0, "interrupted");
    reader->steps = 0;
    return true;
}

static bool read_raw(const pyu_memory_reader *reader, uint64_t address, void *buffer, size_t size) {
    const pyu_memory *memory = &reader->target->memory;
    return size == 0 ||
           (address <= UINT64_MAX - size && memory->read(memory->context, address, buffer, size));
}

static const uint8_t *cached_block(pyu_memory_reader *reader, uint64_t address) {
    pyu_block_cache *cache = reader->cache;
    size_t index = (address * 0x9e3779b97f4a7c15U >> 40) % BLOCK_COUNT;
    if (cache->tags[index].epoch != reader->epoch || cache->tags[index].address != address) {
        cache->tags[index].address = address;
        cache->tags[index].epoch = reader->epoch;
        cache->tags[index].readable = read_raw(reader, address, cache->blocks[index], BLOCK_SIZE);
    }
    return cache->tags[index].readable ? cache->blocks[index] : NULL;
}

static bool read_cached(pyu_memory_reader *reader, uint64_t address, uint8_t *buffer, size_t size) {
    for (size_t done = 0; done < size;) {
        size_t offset = (address + done) % BLOCK_SIZE;
        size_t part = pyu_min(size - done, BLOCK_SIZE - offset);
        const uint8_t *block = cached_block(reader, address + done - offset);
        if (!block)
            return false;
        if (part == sizeof address)
            memcpy(buffer + done, block + offset, sizeof address);
        else /* GCC would turn memcpy into an instruction that is slow to start */
            memmove(buffer + done, block + offset, part);
        done += part;
    }
    return true;
}

bool pyu_read_once(pyu_memory_reader *reader, uint64_t address, void *buffer, size_t size,
                   const char *what, pyu_error *error) {
    return pyu_memory_reader_step(reader, error) &&
           (read_raw(reader, address, buffer, size) || pyu_fail_unreadable(error, what, address));
}

bool pyu_read(pyu_memory_reader *reader, uint64_t address, void *buffer, size_t size,
              const char *what, pyu_error *error) {
    if (reader->caching && size <= BLOCK_SIZE) {
        if (!reader->cache) {
            reader->cache = malloc(sizeof *reader->cache);
            if (!reader->cache)
                return PYU_FAIL_MEMORY(error);
            memset(reader->cache->tags, 0, sizeof reader->cache->tags);
        }
        if (read_cached(reader, address, buffer, size))
            return pyu_memory_reader_step(reader, error);
    }
    return pyu_read_once(reader, address, buffer, size, what, error);
}

bool pyu_read_word(pyu_memory_reader *reader, uint64_t address, uint64_t *word, const char *what,
                   pyu_error *error) {
    return pyu_read(reader, address, word, sizeof *word, what, error);
}

bool pyu_probe(pyu_memory_reader *reader, uint64_t address, size_t size, const char *what,
               pyu_error *error) {
    for (size_t end = size; end > PROBE_STEP; end -= PROBE_STEP) {
        uint8_t byte = 0;
        if (!pyu_memory_reader_step(reader, error))
            return false;
        if (address > UINT64_MAX - size || !read_raw(reader, address + end - 1, &byte, 1))
            return pyu_fail_unreadable(error, what, address);
    }
    return true;
}

size_t pyu_read_ranges(pyu_memory_reader *reader, const pyu_range *ranges, size_t count) {
    const pyu_memory *memory = &reader->target->memory;
    if (memory->read_many && count > 0)
        return pyu_min(count, memory->read_many(memory->context, ranges, count));
    size_t done = 0;
    while (done < count &&
           read_raw(reader, ranges[done].address, ranges[done].buffer, ranges[done].size))
        done++;
    return done;
}
