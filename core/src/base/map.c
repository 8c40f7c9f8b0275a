#include "base/map.h"

#include <stdlib.h>
#include <string.h>

static bool grow(pyu_map *map) {
    pyu_map grown = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 16};
    grown.slots = malloc(grown.capacity * sizeof *grown.slots);
    if (!grown.slots)
        return false;
    memset(grown.slots, 0xff, grown.capacity * sizeof *grown.slots);
    for (size_t i = 0; i < map->capacity; i++) {
        const pyu_map_slot *slot = &map->slots[i];
        if (slot->value != PYU_NONE)
            *pyu_map_probe(&grown, slot->first, slot->second) = *slot;
    }
    free(map->slots);
    *map = grown;
    return true;
}

bool pyu_map_put(pyu_map *map, uint64_t first, uint64_t second, size_t value) {
    if (value >= PYU_NONE || (2 * map->count >= map->capacity && !grow(map)))
        return false;
    pyu_map_slot *slot = pyu_map_probe(map, first, second);
    map->count += slot->value == PYU_NONE;
    *slot = (pyu_map_slot){first, second, (uint32_t)value};
    return true;
}

void pyu_map_clear(pyu_map *map) {
    free(map->slots);
    *map = (pyu_map){0};
}
