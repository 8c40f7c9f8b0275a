#include "objects/collections.h"

#include "objects/library_types.h"

/* A block is a link to the left, the items, and a link to the right. */
enum { BLOCK_ITEMS = 64, BLOCK_RIGHT = 8 + 8 * BLOCK_ITEMS, MAX_LOG2_ITEMS = 40 };
enum { PERTURB_SHIFT = 5, MAX_PROBES = 1024 };

bool pyu_deque_open(pyu_object_reader *objects, uint64_t object, pyu_deque *deque,
                    pyu_error *error) {
    struct {
        uint64_t count, left_block, right_block, left_index, right_index, state;
        int64_t max_length;
    } body;
    if (!pyu_read_part(objects, pyu_body_of(objects->layout, object), &body, sizeof body, error))
        return false;
    *deque = (pyu_deque){body.count, body.max_length, body.left_block, body.left_index};
    return (body.count >> MAX_LOG2_ITEMS == 0 && body.left_index < BLOCK_ITEMS &&
            (body.left_index + body.count - 1) % BLOCK_ITEMS == body.right_index &&
            body.max_length >= -1 && body.count <= (uint64_t)body.max_length) ||
           pyu_fail_damaged(error, object);
}

bool pyu_deque_next(pyu_object_reader *objects, pyu_deque *deque, uint64_t *item,
                    pyu_error *error) {
    if (deque->index == BLOCK_ITEMS) {
        deque->index = 0;
        if (!pyu_read_member(objects, deque->block, BLOCK_RIGHT, &deque->block, error))
            return false;
    }
    return pyu_read_member(objects, deque->block + 8 * deque->index++, 8, item, error);
}

bool pyu_ordered_open(pyu_object_reader *objects, uint64_t object, pyu_ordered_items *ordered,
                      pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    uint64_t keys = 0;
    *ordered = (pyu_ordered_items){0};
    if (!pyu_dict_items(objects, object, &ordered->items, error) ||
        !pyu_read_member(objects, object, layout->dict_used, &ordered->count, error) ||
        !pyu_read_member(objects, object, layout->dict_keys, &keys, error) ||
        !pyu_read_member(objects, pyu_end_of_dict(layout, object), 0, &ordered->node, error) ||
        !pyu_read_member(objects, keys, layout->keys_table_size, &ordered->slots, error))
        return false;
    if (!pyu_has(layout->keys_table_size)) {
        uint8_t log2_slots = 0; /* the byte before dk_log2_index_bytes */
        if (!pyu_read_part(objects, keys + (uint64_t)layout->keys_log2_index_bytes - 1, &log2_slots,
                           1, error))
            return false;
        ordered->slots = UINT64_C(1) << pyu_min(log2_slots, 63);
    }
    ordered->indices = keys + (uint64_t)layout->keys_indices;
    return (ordered->slots && ordered->count <= ordered->items.capacity &&
            !ordered->count == !ordered->node) ||
           pyu_fail_damaged(error, object);
}

/* Probes as the dict does. The node holds the very key, so nothing has to be compared by value. */
static bool find_value(pyu_object_reader *objects, const pyu_ordered_items *ordered, uint64_t key,
                       uint64_t hash, uint64_t *value, pyu_error *error) {
    uint64_t width = (ordered->items.entries - ordered->indices) / ordered->slots;
    uint64_t slot = hash;
    for (int probe = 0; probe < MAX_PROBES && width >= 1 && width <= sizeof slot; probe++) {
        pyu_items one = ordered->items;
        uint64_t found = 0;
        slot &= ordered->slots - 1;
        one.next = 0;
        if (!pyu_read_part(objects, ordered->indices + slot * width, &one.next, width, error))
            return false;
        one.count = one.next + 1;
        if (one.next < one.capacity && !pyu_items_next(objects, &one, &found, value, error))
            return false;
        if (found && found == key)
            return true;
        hash >>= PERTURB_SHIFT;
        slot = slot * 5 + hash + 1;
    }
    return pyu_fail_damaged(error, ordered->node);
}

bool pyu_ordered_next(pyu_object_reader *objects, pyu_ordered_items *ordered, uint64_t *key,
                      uint64_t *value, pyu_error *error) {
    struct {
        uint64_t key, hash, next, previous;
    } node;
    if (!pyu_read_part(objects, ordered->node, &node, sizeof node, error))
        return false;
    if (node.previous != ordered->previous)
        return pyu_fail_damaged(error, ordered->node);
    if (!find_value(objects, ordered, node.key, node.hash, value, error))
        return false;
    *key = node.key;
    ordered->previous = ordered->node;
    ordered->node = node.next;
    return true;
}
