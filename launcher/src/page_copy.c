#include "page_copy.h"

#include "base/array.h"
#include "base/map.h"

#include <string.h>

enum { PAGE = 4096 };

struct pyu_page_copy {
    pyu_memory memory, source;
    bool has_started;
    PYU_ARRAY(pyu_range) pages;
    PYU_ARRAY(bool) readable;
    pyu_map indices;
};

static size_t read_ranges(const pyu_memory *memory, const pyu_range *ranges, size_t count) {
    size_t done = 0;
    while (done < count && memory->read(memory->context, ranges[done].address, ranges[done].buffer,
                                        ranges[done].size))
        done++;
    return done;
}

static size_t read_source(const pyu_page_copy *copy, const pyu_range *ranges, size_t count) {
    const pyu_memory *source = &copy->source;
    return source->read_many ? source->read_many(source->context, ranges, count)
                             : read_ranges(source, ranges, count);
}

static const uint8_t *find_page(pyu_page_copy *copy, uint64_t address) {
    size_t index = pyu_map_get(&copy->indices, address, 0);
    if (index == PYU_NONE) {
        index = copy->pages.count;
        pyu_range page = {address, PAGE, malloc(PAGE)};
        if (!page.buffer || !PYU_RESERVE(copy->pages, index + 1) ||
            !PYU_RESERVE(copy->readable, index + 1) ||
            !pyu_map_put(&copy->indices, address, 0, index)) {
            free(page.buffer);
            return NULL;
        }
        copy->pages.items[copy->pages.count++] = page;
        copy->readable.items[copy->readable.count++] = read_source(copy, &page, 1) == 1;
    }
    return copy->readable.items[index] ? copy->pages.items[index].buffer : NULL;
}

static bool read_one(void *context, uint64_t address, void *buffer, size_t size) {
    pyu_page_copy *copy = context;
    if (!copy->has_started)
        return copy->source.read(copy->source.context, address, buffer, size);
    for (size_t done = 0; done < size;) {
        size_t offset = (address + done) % PAGE, part = pyu_min(size - done, PAGE - offset);
        const uint8_t *page = find_page(copy, address + done - offset);
        if (!page)
            return false;
        memcpy((uint8_t *)buffer + done, page + offset, part);
        done += part;
    }
    return true;
}

static size_t read_many(void *context, const pyu_range *ranges, size_t count) {
    const pyu_page_copy *copy = context;
    return copy->has_started ? read_ranges(&copy->memory, ranges, count)
                             : read_source(copy, ranges, count);
}

pyu_page_copy *pyu_page_copy_create(const pyu_memory *source) {
    pyu_page_copy *copy = malloc(sizeof *copy);
    if (copy)
        *copy = (pyu_page_copy){.memory = {copy, read_one, read_many}, .source = *source};
    return copy;
}

void pyu_page_copy_destroy(pyu_page_copy *copy) {
    if (!copy)
        return;
    pyu_page_copy_end(copy);
    free(copy->pages.items);
    free(copy->readable.items);
    free(copy);
}

const pyu_memory *pyu_page_copy_memory(const pyu_page_copy *copy) {
    return &copy->memory;
}

void pyu_page_copy_start(pyu_page_copy *copy) {
    copy->has_started = true;
}

void pyu_page_copy_refresh(pyu_page_copy *copy) {
    for (size_t at = 0; at < copy->pages.count;) {
        size_t end = at + read_source(copy, copy->pages.items + at, copy->pages.count - at);
        while (at < end)
            copy->readable.items[at++] = true;
        if (at < copy->pages.count)
            copy->readable.items[at++] = false;
    }
}

size_t pyu_page_copy_count(const pyu_page_copy *copy) {
    return copy->pages.count;
}

void pyu_page_copy_end(pyu_page_copy *copy) {
    for (size_t i = 0; i < copy->pages.count; i++)
        free(copy->pages.items[i].buffer);
    copy->pages.count = copy->readable.count = 0;
    pyu_map_clear(&copy->indices);
    copy->has_started = false;
}
