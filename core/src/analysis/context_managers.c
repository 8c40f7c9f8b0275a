#include "analysis/context_managers.h"

#include "analysis/with_blocks.h"
#include "objects/attributes.h"
#include "objects/collections.h"

enum { MAX_ATTRIBUTES = 256 };

/* Each entry of the stack is a flag, and a bound __exit__ or a plain function. */
bool pyu_list_managers(pyu_object_reader *objects, uint64_t manager, pyu_managers *managers,
                       pyu_error *error) {
    uint64_t callbacks = 0;
    pyu_deque deque = {0};
    *managers = (pyu_managers){.items = {manager}, .count = 1};
    if (!pyu_attribute_get(objects, manager, "_exit_callbacks", &callbacks, error) ||
        (callbacks && !pyu_deque_open(objects, callbacks, &deque, error)))
        return false;
    managers->is_cut = deque.count > PYU_MAX_STACKED_MANAGERS;
    for (uint64_t i = 0; i < pyu_min(deque.count, PYU_MAX_STACKED_MANAGERS); i++) {
        uint64_t entry = 0, method = 0, entered = 0;
        pyu_sequence pair;
        if (!pyu_deque_next(objects, &deque, &entry, error) ||
            !pyu_locate_sequence(objects, entry, &pair, error) ||
            (pair.count == 2 && (!pyu_sequence_item(objects, &pair, 1, &method, error) ||
                                 !pyu_read_bound_self(objects, method, &entered, error))))
            return false;
        if (entered)
            managers->items[managers->count++] = entered;
    }
    return true;
}

/* The Conditions of threading and of asyncio both have these two attributes. */
static bool stands_for(pyu_object_reader *objects, uint64_t object, uint64_t lock, bool *does,
                       pyu_error *error) {
    uint64_t inner = 0, waiters = 0;
    bool ok = object == lock ||
              (pyu_attribute_get(objects, object, "_lock", &inner, error) &&
               (inner != lock || pyu_attribute_get(objects, object, "_waiters", &waiters, error)));
    *does = object == lock || waiters;
    return ok;
}

bool pyu_manager_keeps(pyu_object_reader *objects, uint64_t manager, uint64_t lock, bool *keeps,
                       pyu_error *error) {
    pyu_attributes attributes;
    uint64_t name = 1, value = 0;
    *keeps = false;
    if (!pyu_attributes_open(objects, manager, &attributes, error))
        return false;
    attributes.items.count = pyu_min(attributes.items.count, MAX_ATTRIBUTES);
    for (int seen = 0; name && !*keeps && seen < MAX_ATTRIBUTES; seen++) {
        if (!pyu_attributes_next(objects, &attributes, &name, &value, error) ||
            (name && !stands_for(objects, value, lock, keeps, error)))
            return false;
    }
    return true;
}
