/* record EXERCISE PID CHOICE STRIDE: runs an exercise on a real process, and prints the image of
 * what it read. With a stride, the process runs up to that many instructions before each tick.
 * Standard input lists its symbols, as lines of "ADDRESS NAME". Each one named "heap" is an object
 * for a search of the heap to find: all of it would make too large an image. */
#include "../programs/tracee.h"
#include "base/array.h"
#include "base/map.h"
#include "exercise.h"
#include "image.h"

#include <stdio.h>
#include <string.h>

/* For the mutator, even where nothing changed. */
enum { SPARE_CHANGES = 4 };
enum { OBJECT_HEAD = 32 };

typedef struct word {
    uint64_t address, first, latest;
    uint32_t number; /* in the order of reading */
} word;

typedef struct recorder {
    pid_t pid;
    uint32_t stride, random, reads;
    const pyu_memory *memory;
    PYU_ARRAY(image_symbol) known, used;
    PYU_ARRAY(image_change) changes;
    PYU_ARRAY(word) words;
    pyu_map numbers; /* by address */
} recorder;

static void note_word(recorder *self, uint64_t address, uint64_t value) {
    uint32_t number = pyu_map_get(&self->numbers, address, 0);
    if (number >= self->words.count) {
        word added = {address, value, value, (uint32_t)self->words.count};
        CHECK(pyu_map_put(&self->numbers, address, 0, added.number));
        CHECK(PYU_PUSH(self->words, added));
    } else if (self->words.items[number].latest != value) {
        self->words.items[number].latest = value;
        CHECK(PYU_PUSH(self->changes, ((image_change){self->reads - 1, number, value})));
    }
}

static bool read_and_note(void *context, uint64_t address, void *buffer, size_t size) {
    recorder *self = context;
    self->reads++;
    /* Refused its whole page, the library's cache asks for just the bytes that it needs. */
    if (size == IMAGE_PAGE_SIZE && address % IMAGE_PAGE_SIZE == 0)
        return false;
    size_t lead = address % 8, count = (lead + size + 7) / 8;
    uint64_t *copy = calloc(count, sizeof *copy);
    CHECK(copy);
    bool ok = self->memory->read(self->memory->context, address - lead, copy, 8 * count);
    for (size_t i = 0; ok && i < count; i++)
        note_word(self, address - lead + 8 * i, copy[i]);
    memcpy(buffer, (uint8_t *)copy + lead, size);
    free(copy);
    return ok;
}

static size_t look_up(void *context, const char *name, uint64_t *addresses, size_t capacity) {
    recorder *self = context;
    for (size_t i = 0; i < self->known.count && capacity > 0; i++) {
        if (strcmp(self->known.items[i].name, name) != 0)
            continue;
        bool is_new = true;
        for (size_t k = 0; k < self->used.count; k++)
            is_new &= strcmp(self->used.items[k].name, name) != 0;
        CHECK(!is_new || PYU_PUSH(self->used, self->known.items[i]));
        *addresses = self->known.items[i].address;
        return 1;
    }
    return 0;
}

static size_t list_regions(void *context, pyu_region *regions, size_t capacity) {
    const recorder *self = context;
    size_t count = 0;
    for (size_t i = 0; i < self->known.count && count < capacity; i++) {
        const image_symbol *object = &self->known.items[i];
        if (strcmp(object->name, "heap") == 0)
            regions[count++] =
                (pyu_region){object->address, object->address + OBJECT_HEAD, PYU_REGION_WRITABLE};
    }
    return count;
}

static void let_run(void *context) {
    recorder *self = context;
    self->random = self->random * 1664525 + 1013904223;
    for (uint32_t steps = 1 + (self->random >> 16) % self->stride; steps > 0; steps--)
        tracee_step(self->pid);
}

static void read_symbols(recorder *self) {
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        char *name = line;
        image_symbol symbol = {.address = strtoull(line, &name, 10)};
        memcpy(symbol.name, name + 1, pyu_min(strcspn(name + 1, "\n"), sizeof symbol.name - 1));
        CHECK(PYU_PUSH(self->known, symbol));
    }
}

static int by_address(const void *left, const void *right) {
    const word *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static void put(const void *items, size_t item_size, size_t count) {
    CHECK(!count || fwrite(items, item_size, count, stdout) == count);
}

static void put_image(recorder *self, uint64_t choice) {
    const word *words = self->words.items;
    uint32_t *places = calloc(self->words.count, sizeof *places);
    PYU_ARRAY(image_range) ranges = {0};
    CHECK(words && places);
    qsort(self->words.items, self->words.count, sizeof *words, by_address);
    for (uint32_t i = 0; i < self->words.count; i++) {
        if (i == 0 || words[i].address != words[i - 1].address + 8)
            CHECK(PYU_PUSH(ranges, ((image_range){words[i].address, 0, words[i].number})));
        ranges.items[ranges.count - 1].word_count++;
        places[words[i].number] = i;
    }
    for (size_t i = 0; i < self->changes.count; i++)
        self->changes.items[i].word = places[self->changes.items[i].word];
    for (int i = 0; i < SPARE_CHANGES; i++)
        CHECK(PYU_PUSH(self->changes, ((image_change){self->reads, PYU_NONE, 0})));
    image_header header = {.symbol_count = (uint32_t)self->used.count,
                           .range_count = (uint32_t)ranges.count,
                           .change_count = (uint32_t)self->changes.count,
                           .choice = choice};
    put(&header, sizeof header, 1);
    put(self->used.items, sizeof(image_symbol), self->used.count);
    put(ranges.items, sizeof(image_range), ranges.count);
    put(self->changes.items, sizeof(image_change), self->changes.count);
    for (size_t i = 0; i < self->words.count; i++)
        put(&words[i].first, sizeof words[i].first, 1);
    free(ranges.items);
    free(places);
}

static exercise *find_exercise(const char *name) {
    static const struct {
        const char *name;
        exercise *run;
    } all[] = {{"discovery", exercise_discovery}, {"stacks", exercise_stacks},
               {"lines", exercise_lines},         {"values", exercise_values},
               {"objects", exercise_objects},     {"tasks", exercise_tasks},
               {"steps", exercise_steps},         {"waits", exercise_waits}};
    for (size_t i = 0; i < PYU_COUNT_OF(all); i++) {
        if (strcmp(all[i].name, name) == 0)
            return all[i].run;
    }
    return NULL;
}

int main(int argc, char **argv) {
    static recorder self;
    exercise *run = argc == 5 ? find_exercise(argv[1]) : NULL;
    if (!run)
        return 2;
    pyu_error error;
    pyu_process *process = NULL;
    self.pid = (pid_t)strtol(argv[2], NULL, 10);
    self.stride = (uint32_t)strtoul(argv[4], NULL, 10);
    read_symbols(&self);
    tracee_seize(&self.pid);
    require(pyu_process_open((uint64_t)self.pid, &process, &error), &error);
    self.memory = pyu_process_memory(process);
    subject given = {
        .target = {.struct_size = sizeof(pyu_target),
                   .memory = {.context = &self, .read = read_and_note},
                   .pointer_size = 8,
                   .context = &self,
                   .lookup = look_up,
                   .regions = list_regions},
        .choice = strtoull(argv[3], NULL, 10),
        .let_run = self.stride ? let_run : NULL,
    };
    bool has_reached = run(&given);
    tracee_release(self.pid);
    pyu_process_destroy(process);
    CHECK(has_reached);
    put_image(&self, given.choice);
    return 0;
}
