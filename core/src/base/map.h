/* A hash map from a pair of words to an index. A zeroed one is empty. */
#ifndef PYU_BASE_MAP_H
#define PYU_BASE_MAP_H

#include "pyunwind.h"

typedef struct pyu_map_slot {
    uint64_t first, second;
    uint32_t value; /* PYU_NONE in a free slot */
} pyu_map_slot;

typedef struct pyu_map {
    pyu_map_slot *slots;
    size_t count, capacity; /* the capacity is 0 or a power of two */
} pyu_map;

/* The key's slot, or the free one where it belongs. The map must have slots. */
static inline pyu_map_slot *pyu_map_probe(const pyu_map *map, uint64_t first, uint64_t second) {
    uint64_t hash = (first * 0x9e3779b97f4a7c15U + second) * 0xbf58476d1ce4e5b9U;
    for (size_t at = hash >> 32;; at++) {
        pyu_map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (slot->value == PYU_NONE || (slot->first == first && slot->second == second))
            return slot;
    }
}

/* PYU_NONE if the key is absent. */
static inline uint32_t pyu_map_get(const pyu_map *map, uint64_t first, uint64_t second) {
    return map->count ? pyu_map_probe(map, first, second)->value : PYU_NONE;
}

/* False when memory runs out, or if the value does not fit below PYU_NONE. */
bool pyu_map_put(pyu_map *map, uint64_t first, uint64_t second, size_t value);
/* Empties the map and frees its memory. */
void pyu_map_clear(pyu_map *map);

#endif
