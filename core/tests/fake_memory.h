/* An address space made of pages, with symbols, behind the callbacks of a pyu_target. */
#ifndef FAKE_MEMORY_H
#define FAKE_MEMORY_H

#include "base/array.h"
#include "pyunwind.h"

typedef struct fake_mapping {
    uint64_t start, size;
    uint8_t *bytes;
    bool absent; /* set it to unmap the pages, and clear it to bring them back */
} fake_mapping;

typedef struct fake_symbol {
    const char *name;
    uint64_t address;
} fake_symbol;

/* Set `page_size` and zero the rest. */
typedef struct fake_memory {
    uint64_t page_size;
    PYU_ARRAY(fake_mapping) mappings;
    PYU_ARRAY(fake_symbol) symbols;
    /* Runs before each read, and may change anything. */
    void (*before_read)(struct fake_memory *memory, uint64_t address, size_t size);
    void *hook_context;
    bool cancelled;
} fake_memory;

pyu_target fake_target(fake_memory *memory);
void fake_memory_free(fake_memory *memory);

/* Zeroed pages, with a hole on either side. */
uint64_t fake_map(fake_memory *memory, uint64_t size);
/* NULL for an address in a hole. Good until the next fake_map. */
fake_mapping *fake_mapping_at(fake_memory *memory, uint64_t address);
void fake_add_symbol(fake_memory *memory, const char *name, uint64_t address);

void fake_write(fake_memory *memory, uint64_t address, const void *bytes, size_t size);
/* A field that the version lacks is not stored, and loads as 0. */
void fake_store(fake_memory *memory, uint64_t base, int32_t field, uint64_t value, size_t width);
uint64_t fake_load(fake_memory *memory, uint64_t base, int32_t field);

#endif
