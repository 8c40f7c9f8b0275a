/* Mutates an image in place. libFuzzer's own insertions would shift every word after them, and its
 * random bytes hardly ever make a pointer to something else that is there. */
#include "base/array.h"
#include "image.h"
#include "libfuzzer.h"
#include "target/load.h"

enum { MOST_MUTATIONS = 4, TRIES = 8, NEARBY_WORDS = 32 };

typedef struct mutator {
    image memory;
    uint64_t state;
} mutator;

/* From 0 to `limit` - 1. */
static uint64_t pick(mutator *self, uint64_t limit) {
    self->state = self->state * 6364136223846793005U + 1442695040888963407U;
    return (self->state >> 32) % limit;
}

/* Most ranges are the names passed over in a search of a dict. An exercise comes to its own subject
 * late, and to the runtime and the threads early. */
static const image_span *pick_span(mutator *self) {
    const image_span *best = NULL;
    bool wants_late = pick(self, 4);
    for (uint64_t rivals = UINT64_C(1) << pick(self, 6); rivals > 0; rivals--) {
        const image_span *span = &self->memory.spans[pick(self, self->memory.span_count)];
        best = !best || (span->rank > best->rank) == wants_late ? span : best;
    }
    return best;
}

static size_t pick_word(mutator *self, uint64_t *address) {
    const image_span *span = pick_span(self);
    uint64_t offset = pick(self, (span->end - span->start) / 8);
    *address = span->start + 8 * offset;
    return (size_t)((const uint64_t *)span->bytes - self->memory.words) + offset;
}

/* A pointer from near word `index` is often to a struct of the same kind, and so makes a cycle. */
static uint64_t pick_pointer(mutator *self, size_t index) {
    uint64_t word = 0, address = 0;
    bool is_near = pick(self, 2);
    for (int i = 0; i < TRIES && !pyu_is_pointer(word); i++) {
        size_t other = is_near ? index - NEARBY_WORDS + pick(self, 2 * NEARBY_WORDS)
                               : pick_word(self, &address);
        word = self->memory.words[other % self->memory.word_count];
    }
    return word;
}

/* Limits and overflows lie at powers of two. */
static uint64_t pick_size(mutator *self, unsigned bits) {
    return (UINT64_C(1) << pick(self, bits)) - pick(self, 3);
}

static uint64_t pick_value(mutator *self, size_t index, uint64_t address) {
    uint64_t old = self->memory.words[index];
    switch (pick(self, 9)) {
    case 0:
        return 0;
    case 1:
        return pick(self, 2) ? pick_size(self, 64) : -pick_size(self, 64);
    case 2:
        return pick(self, 2) ? old >> 32 << 32 | (uint32_t)pick_size(self, 33)
                             : pick_size(self, 33) << 32 | (uint32_t)old;
    case 3:
        return old + (pick(self, 17) - 8) * (pick(self, 2) ? 8 : 1);
    case 4:
        return old ^ UINT64_C(1) << pick(self, 64);
    case 5:
        return address - 8 * pick(self, NEARBY_WORDS);
    case 6:
        (void)LLVMFuzzerMutate((uint8_t *)&old, sizeof old, sizeof old);
        return old;
    default:
        return pick_pointer(self, index);
    }
}

static void mutate_bytes(void *bytes, size_t size) {
    if (size)
        (void)LLVMFuzzerMutate(bytes, size, size);
}

/* The changes stay in the order of their reads. */
static void mutate_change(mutator *self, size_t index, uint64_t address) {
    const image *memory = &self->memory;
    size_t which = pick(self, memory->header->change_count);
    image_change *change = &memory->changes[which];
    uint64_t earliest = which ? change[-1].read : 0;
    if (pick(self, 2))
        change->read =
            (uint32_t)(earliest + pick(self, pyu_max(change->read, earliest) - earliest + 1));
    if (pick(self, 2))
        change->word = (uint32_t)index;
    if (change->word < memory->word_count && pick(self, 4))
        change->value = pick_value(self, change->word, address);
}

static void mutate(mutator *self) {
    image *memory = &self->memory;
    image_header *header = memory->header;
    uint64_t address = 0;
    size_t index = pick_word(self, &address);
    uint64_t odds = pick(self, 100);
    if (odds < 2) {
        header->has_whole_pages ^= 1;
    } else if (odds < 4) {
        header->choice ^= UINT64_C(1) << pick(self, 4);
    } else if (odds < 5) {
        header->stray_region = (pyu_region){address, address + pick_size(self, 64), pick(self, 4)};
    } else if (odds < 7) {
        mutate_bytes(memory->symbols, header->symbol_count * sizeof *memory->symbols);
    } else if (odds < 10) {
        memory->ranges[pick(self, header->range_count)].address = 0; /* unmaps it */
    } else if (odds < 20) {
        mutate_bytes(memory->words + index, 8 * pyu_min(memory->word_count - index, NEARBY_WORDS));
    } else if (odds < 35 && header->change_count) {
        mutate_change(self, index, address);
    } else {
        memory->words[index] = pick_value(self, index, address);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t size, size_t most, unsigned seed) {
    mutator self = {.state = seed};
    if (!image_open(input, size, &self.memory))
        return LLVMFuzzerMutate(input, size, most);
    for (uint64_t left = 1 + pick(&self, MOST_MUTATIONS); left > 0 && self.memory.span_count;
         left--)
        mutate(&self);
    memcpy(input, self.memory.header, size);
    image_free(&self.memory);
    return size;
}
