#include "image.h"

#include "base/array.h"
#include "checks.h"

#include <string.h>

/* Slowness is judged by counting, so that a busy machine cannot fail a run. No seed comes within
 * a tenth of these. The library polls once in 256 steps, and so shows work that its cache hides. */
static const uint64_t MOST_READS = 500000, MOST_BYTES_READ = 1 << 28, MOST_POLLS = 2000;

static void *take(uint8_t **at, const uint8_t *end, uint32_t *count, size_t item_size) {
    void *items = *at;
    *count = (uint32_t)pyu_min(*count, (size_t)(end - *at) / item_size);
    *at += *count * item_size;
    return items;
}

static void find_spans(image *self) {
    self->spans = calloc((size_t)self->header->range_count + 1, sizeof *self->spans);
    CHECK(self->spans);
    uint64_t floor = 0;
    for (size_t i = 0, used = 0; i < self->header->range_count; i++) {
        uint64_t count = pyu_min(self->ranges[i].word_count, self->word_count - used);
        uint64_t start = self->ranges[i].address;
        if (start >= floor && start + 8 * count > start) {
            floor = start + 8 * count;
            self->spans[self->span_count++] = (image_span){
                start, floor, (const uint8_t *)(self->words + used), self->ranges[i].rank};
        }
        used += count;
    }
}

bool image_open(const uint8_t *input, size_t size, image *opened) {
    if (size < sizeof(image_header))
        return false;
    image_header *header = malloc(size);
    CHECK(header);
    memcpy(header, input, size);
    uint8_t *at = (uint8_t *)(header + 1);
    const uint8_t *end = (uint8_t *)header + size;
    *opened = (image){.header = header};
    opened->symbols = take(&at, end, &header->symbol_count, sizeof(image_symbol));
    opened->ranges = take(&at, end, &header->range_count, sizeof(image_range));
    opened->changes = take(&at, end, &header->change_count, sizeof(image_change));
    opened->words = (uint64_t *)at;
    opened->word_count = (size_t)(end - at) / 8;
    find_spans(opened);
    return true;
}

void image_free(image *self) {
    free(self->spans);
    free(self->header);
}

/* The first span that ends after `address`. Past the last lies an empty one. */
static const image_span *span_from(const image *self, uint64_t address) {
    size_t low = 0;
    for (size_t high = self->span_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (self->spans[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return &self->spans[low];
}

static bool read_within_page(const image *self, uint64_t start, uint64_t end, uint8_t *buffer) {
    uint64_t missing = end - start;
    memset(buffer, 0, missing);
    for (const image_span *span = span_from(self, start); span->bytes && span->start < end;
         span++) {
        uint64_t from = pyu_max(start, span->start), size = pyu_min(end, span->end) - from;
        memcpy(buffer + (from - start), span->bytes + (from - span->start), size);
        missing -= size;
    }
    if (!missing || self->header->has_whole_pages % 2 == 0)
        return !missing;
    const image_span *first = span_from(self, start - start % IMAGE_PAGE_SIZE);
    return first->bytes && first->start / IMAGE_PAGE_SIZE <= start / IMAGE_PAGE_SIZE;
}

static void make_due_changes(image *self) {
    for (; self->changes_made < self->header->change_count; self->changes_made++) {
        const image_change *change = &self->changes[self->changes_made];
        if (change->read > self->reads)
            return;
        if (change->word < self->word_count)
            self->words[change->word] = change->value;
    }
}

static bool read_image(void *context, uint64_t address, void *buffer, size_t size) {
    image *self = context;
    make_due_changes(self);
    CHECK(++self->reads <= MOST_READS);
    if (address > UINT64_MAX - size)
        return false;
    for (size_t done = 0, part = 0; done < size; done += part) {
        uint64_t start = address + done;
        part = pyu_min(size - done, IMAGE_PAGE_SIZE - start % IMAGE_PAGE_SIZE);
        if (!read_within_page(self, start, start + part, (uint8_t *)buffer + done))
            return false;
    }
    self->bytes_read += size;
    CHECK(self->bytes_read <= MOST_BYTES_READ);
    return true;
}

static size_t look_up(void *context, const char *name, uint64_t *addresses, size_t capacity) {
    const image *self = context;
    size_t count = 0;
    for (size_t i = 0; i < self->header->symbol_count && count < capacity; i++) {
        if (strncmp(self->symbols[i].name, name, sizeof self->symbols[i].name) == 0)
            addresses[count++] = self->symbols[i].address;
    }
    return count;
}

static size_t list_regions(void *context, pyu_region *regions, size_t capacity) {
    const image *self = context;
    for (size_t i = 0; i < pyu_min(self->span_count, capacity); i++) {
        uint64_t flags = PYU_REGION_WRITABLE | (i % 2 ? 0 : PYU_REGION_FILE);
        regions[i] = (pyu_region){self->spans[i].start, self->spans[i].end, flags};
    }
    if (self->span_count < capacity)
        regions[self->span_count] = self->header->stray_region;
    return self->span_count + 1;
}

static bool count_poll(void *context) {
    image *self = context;
    CHECK(++self->polls <= MOST_POLLS);
    return false;
}

pyu_target image_target(image *self) {
    return (pyu_target){.struct_size = sizeof(pyu_target),
                        .memory = {.context = self, .read = read_image},
                        .pointer_size = 8,
                        .context = self,
                        .lookup = look_up,
                        .regions = list_regions,
                        .cancelled = count_poll};
}
