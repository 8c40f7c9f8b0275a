#include "objects/hash_tables.h"

#include "objects/containers.h"
#include "objects/dict.h"

enum { PERTURB_SHIFT = 5, LINEAR_PROBES = 9, MAX_PROBES = 1 << 16, MAX_LOG2_SLOTS = 40 };
enum { EMPTY = -1, ENTRY_WITH_HASH = 24 };

typedef struct index_table {
    uint64_t start, mask;
    size_t width;
} index_table;

static uint64_t next_slot(uint64_t slot, uint64_t *perturb, uint64_t mask) {
    *perturb >>= PERTURB_SHIFT;
    return (slot * 5 + *perturb + 1) & mask;
}

static bool fail_endless(pyu_error *error, const char *what, uint64_t address) {
    return pyu_fail_corrupt(error, what, address, "is damaged, or too many of its keys collide");
}

/* The indices end where the entries begin. */
static bool locate_indices(pyu_object_reader *objects, uint64_t dict, const pyu_items *items,
                           index_table *table, pyu_error *error) {
    uint64_t keys = 0;
    if (!pyu_read_member(objects, dict, objects->layout->dict_keys, &keys, error))
        return false;
    table->start = keys + (uint64_t)objects->layout->keys_indices;
    uint64_t size = items->entries - table->start;
    table->width = size <= UINT8_MAX ? 1 : size / 2 <= UINT16_MAX ? 2 : 4;
    table->mask = size / table->width - 1;
    return (table->mask >> MAX_LOG2_SLOTS == 0 && !(table->mask & (table->mask + 1))) ||
           pyu_fail_corrupt(error, "the dict", dict, "has an impossible size");
}

static bool read_index(pyu_object_reader *objects, const index_table *table, uint64_t slot,
                       int64_t *index, pyu_error *error) {
    uint64_t bits = 0;
    uint64_t sign = UINT64_C(1) << (8 * table->width - 1);
    if (!pyu_read_part(objects, table->start + slot * table->width, &bits, table->width, error))
        return false;
    *index = (int64_t)(bits ^ sign) - (int64_t)sign;
    return true;
}

static bool add_if_matching(pyu_object_reader *objects, const pyu_items *items, uint64_t index,
                            uint64_t hash, pyu_addresses *found, pyu_error *error) {
    struct {
        uint64_t hash, key, value;
    } entry = {0};
    if (!pyu_read_part(objects, items->entries + index * items->entry_size,
                       (uint8_t *)&entry + sizeof entry - items->entry_size, items->entry_size,
                       error))
        return false;
    if (items->entry_size != ENTRY_WITH_HASH && /* then each key is a str, which keeps its own */
        !pyu_read_member(objects, entry.key, objects->layout->str_hash, &entry.hash, error))
        return false;
    if (entry.hash != hash)
        return true;
    if (items->values &&
        !pyu_read_member(objects, items->values + index * sizeof index, 0, &entry.value, error))
        return false;
    return !entry.value || (PYU_PUSH(*found, entry.key) && PYU_PUSH(*found, entry.value)) ||
           PYU_FAIL_MEMORY(error);
}

bool pyu_probe_dict(pyu_object_reader *objects, uint64_t dict, uint64_t hash, pyu_addresses *found,
                    pyu_error *error) {
    pyu_items items;
    index_table table;
    if (!pyu_dict_items(objects, dict, &items, error) ||
        !locate_indices(objects, dict, &items, &table, error))
        return false;
    uint64_t perturb = hash;
    uint64_t slot = hash & table.mask;
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        int64_t index = 0;
        if (!read_index(objects, &table, slot, &index, error))
            return false;
        if (index == EMPTY)
            return true;
        /* Keys that instances share can outnumber the values of one. */
        bool is_used = index >= 0 && (uint64_t)index < items.capacity;
        if (!is_used && index >= 0 && !items.values)
            break;
        if (is_used && !add_if_matching(objects, &items, (uint64_t)index, hash, found, error))
            return false;
        slot = next_slot(slot, &perturb, table.mask);
    }
    return fail_endless(error, "the dict", dict);
}

bool pyu_probe_set(pyu_object_reader *objects, uint64_t set, uint64_t hash, pyu_addresses *found,
                   pyu_error *error) {
    pyu_set table;
    if (!pyu_set_open(objects, set, &table, error))
        return false;
    uint64_t perturb = hash;
    uint64_t slot = hash & (table.slots - 1);
    for (size_t probe = 0; probe < MAX_PROBES / LINEAR_PROBES; probe++) {
        uint64_t last = slot + LINEAR_PROBES < table.slots ? slot + LINEAR_PROBES : slot;
        for (uint64_t at = slot; at <= last; at++) {
            struct {
                uint64_t key, hash;
            } entry;
            if (!pyu_read_part(objects, table.table + at * sizeof entry, &entry, sizeof entry,
                               error))
                return false;
            if (!entry.key)
                return true;
            if (entry.hash == hash && !PYU_PUSH(*found, entry.key))
                return PYU_FAIL_MEMORY(error);
        }
        slot = next_slot(slot, &perturb, table.slots - 1);
    }
    return fail_endless(error, "the set", set);
}
