#include "fake_memory.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_ADDRESS UINT64_C(0x7f0000000000)

fake_mapping *fake_mapping_at(fake_memory *memory, uint64_t address) {
    for (size_t i = 0; i < memory->mappings.count; i++) {
        fake_mapping *mapping = &memory->mappings.items[i];
        if (address - mapping->start < mapping->size)
            return mapping;
    }
    return NULL;
}

static uint8_t *bytes_at(fake_memory *memory, uint64_t address, size_t size) {
    const fake_mapping *mapping = fake_mapping_at(memory, address);
    if (!mapping || mapping->absent || size > mapping->start + mapping->size - address)
        return NULL;
    return mapping->bytes + (address - mapping->start);
}

static bool read_bytes(void *context, uint64_t address, void *buffer, size_t size) {
    fake_memory *memory = context;
    if (memory->before_read)
        memory->before_read(memory, address, size);
    const uint8_t *bytes = bytes_at(memory, address, size);
    if (bytes)
        memcpy(buffer, bytes, size);
    return bytes != NULL;
}

static size_t look_up(void *context, const char *name, uint64_t *addresses, size_t capacity) {
    const fake_memory *memory = context;
    size_t count = 0;
    for (size_t i = 0; i < memory->symbols.count && count < capacity; i++) {
        if (strcmp(memory->symbols.items[i].name, name) == 0)
            addresses[count++] = memory->symbols.items[i].address;
    }
    return count;
}

static size_t list_regions(void *context, pyu_region *regions, size_t capacity) {
    const fake_memory *memory = context;
    for (size_t i = 0; i < memory->mappings.count && i < capacity; i++) {
        const fake_mapping *mapping = &memory->mappings.items[i];
        regions[i] =
            (pyu_region){mapping->start, mapping->start + mapping->size, PYU_REGION_WRITABLE};
    }
    return memory->mappings.count;
}

static bool is_cancelled(void *context) {
    return ((const fake_memory *)context)->cancelled;
}

pyu_target fake_target(fake_memory *memory) {
    return (pyu_target){
        .struct_size = sizeof(pyu_target),
        .memory = {.context = memory, .read = read_bytes},
        .pointer_size = 8,
        .context = memory,
        .lookup = look_up,
        .regions = list_regions,
        .cancelled = is_cancelled,
    };
}

void fake_memory_free(fake_memory *memory) {
    for (size_t i = 0; i < memory->mappings.count; i++)
        free(memory->mappings.items[i].bytes);
    free(memory->mappings.items);
    free(memory->symbols.items);
}

uint64_t fake_map(fake_memory *memory, uint64_t size) {
    uint64_t page = memory->page_size;
    fake_mapping mapping = {.start = FIRST_ADDRESS, .size = (size + page - 1) / page * page};
    if (memory->mappings.count) {
        const fake_mapping *last = &memory->mappings.items[memory->mappings.count - 1];
        mapping.start = last->start + last->size + page;
    }
    mapping.bytes = calloc(1, mapping.size);
    if (!mapping.bytes || !PYU_PUSH(memory->mappings, mapping))
        abort();
    return mapping.start;
}

void fake_add_symbol(fake_memory *memory, const char *name, uint64_t address) {
    if (!PYU_PUSH(memory->symbols, ((fake_symbol){name, address})))
        abort();
}

static uint8_t *mapped_bytes_at(fake_memory *memory, uint64_t address, size_t size) {
    uint8_t *bytes = bytes_at(memory, address, size);
    if (!bytes)
        abort();
    return bytes;
}

void fake_write(fake_memory *memory, uint64_t address, const void *bytes, size_t size) {
    memcpy(mapped_bytes_at(memory, address, size), bytes, size);
}

void fake_store(fake_memory *memory, uint64_t base, int32_t field, uint64_t value, size_t width) {
    if (field >= 0)
        fake_write(memory, base + (uint64_t)field, &value, width);
}

uint64_t fake_load(fake_memory *memory, uint64_t base, int32_t field) {
    uint64_t value = 0;
    if (field >= 0)
        memcpy(&value, mapped_bytes_at(memory, base + (uint64_t)field, 8), 8);
    return value;
}
