/* From a thread's futex to the lock that it waits for.
 *
 * An older lock starts with a pointer to a semaphore, which is the futex. A newer one starts with a
 * PyMutex, whose waiter "parks": it sleeps on a semaphore of its own, just after the mutex's
 * address on its C stack. In both forms of a recursive lock the owner's ident comes next. */
#include "analysis/frame_code.h"
#include "analysis/wait_search.h"
#include "analysis/with_blocks.h"
#include "objects/dict.h"

enum { MAX_SLOTS = 256, LOCKED = 1, OWNER = 8, SHARED_COUNT_SHIFT = 2 };

static bool is_waited_on(pyu_wait_search *search, const pyu_waiter *waiter, uint64_t lock, bool *is,
                         pyu_error *error) {
    uint64_t word = 0;
    bool ok = pyu_read_member(search->objects, lock, 0, &word, error);
    *is = ok && (word == waiter->call->address || (lock == waiter->parked && (word & LOCKED)));
    return ok;
}

static bool is_simple_queue(pyu_wait_search *search, uint32_t state, uint64_t object, bool *is,
                            pyu_error *error) {
    pyu_object_reader *objects = search->objects;
    pyu_lock_classes *classes = pyu_classes_of(search, state, error);
    uint64_t module = 0;
    if (!classes)
        return false;
    if (!classes->has_sought_queue) {
        classes->has_sought_queue = true;
        if (!pyu_module_get(objects, pyu_interpreter_of(search, state)->address, "_queue", &module,
                            error) ||
            !pyu_attribute_get(objects, module, "SimpleQueue", &classes->simple_queue, error))
            return false;
    }
    return pyu_is_instance(objects, object, classes->simple_queue, is, error);
}

static bool is_live(pyu_object_reader *objects, uint64_t object, bool *is, pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    uint32_t local = 0;
    uint64_t count = 0;
    bool ok =
        layout->free_threaded
            ? pyu_read_part(objects, object + (uint64_t)layout->object_local_references, &local,
                            sizeof local, error) &&
                  pyu_read_member(objects, object, layout->object_shared_references, &count, error)
            : pyu_read_member(objects, object, layout->object_references, &count, error);
    *is = layout->free_threaded ? local || count >> SHARED_COUNT_SHIFT : pyu_is_live_count(count);
    return ok;
}

/* The pointer may be stale, and a freed lock may point to the semaphore of a new one. */
static bool try_object(pyu_wait_search *search, const pyu_waiter *waiter, uint64_t object,
                       pyu_error *error) {
    pyu_wait_kind kind = PYU_WAIT_NONE;
    bool is = false;
    bool is_queue = false;
    if (!is_waited_on(search, waiter, pyu_body_of(search->objects->layout, object), &is, error) ||
        (is && !is_live(search->objects, object, &is, error)) ||
        (is && !pyu_read_lock_kind(search, waiter->state, object, &kind, error)) ||
        (is && !kind && !is_simple_queue(search, waiter->state, object, &is_queue, error)))
        return false;
    if (kind || is_queue) {
        waiter->wait->kind = is_queue ? PYU_WAIT_QUEUE : kind;
        waiter->wait->address = object;
    }
    return true;
}

/* To 3.9 an RLock is as large as a method, so the object itself is tried first. */
static bool try_slot(pyu_wait_search *search, const pyu_waiter *waiter, uint64_t object,
                     pyu_error *error) {
    uint64_t self = 0;
    return !pyu_is_pointer(object) ||
           (try_object(search, waiter, object, error) &&
            (waiter->wait->kind || pyu_read_bound_self(search->objects, object, &self, error)) &&
            (!self || try_object(search, waiter, self, error))) ||
           !pyu_error_is_fatal(error);
}

/* The call in progress has the lock, or a method of it, among its operands. */
static bool try_value_stack(pyu_wait_search *search, const pyu_waiter *waiter, pyu_error *error) {
    const pyu_thread *thread = pyu_state_at(search, waiter->state);
    pyu_frame_code frame;
    if (!thread->frame_count || !thread->addresses[0])
        return true;
    if (!pyu_read_frame_code(&search->inspector->codes, thread->addresses[0], &frame, error))
        return false;
    for (uint64_t i = 0; i < pyu_min(frame.value_count, MAX_SLOTS) && !waiter->wait->kind; i++) {
        uint64_t slot = 0;
        if (!pyu_read_member(search->objects, frame.values + 8 * i, 0, &slot, error) ||
            !try_slot(search, waiter, slot & ~(uint64_t)search->objects->layout->ref_tag_mask,
                      error))
            return false;
    }
    return true;
}

/* This finds a lock that C code waits for, as under functools.partial or in Cython. */
static bool try_held_locks(pyu_wait_search *search, const pyu_waiter *waiter, pyu_error *error) {
    if (!pyu_read_claims(search, error))
        return false;
    uint32_t claim = pyu_map_get(&search->claim_by_semaphore, waiter->call->address, 0);
    return claim == PYU_NONE ||
           try_object(search, waiter, search->claims.items[claim].object, error);
}

static bool read_owner(pyu_wait_search *search, uint64_t lock, pyu_wait *wait, pyu_error *error) {
    uint64_t owner = 0;
    wait->ownership = PYU_OWNERSHIP_UNREADABLE;
    if (!pyu_read_member(search->objects, lock, OWNER, &owner, error))
        return false;
    pyu_set_recorded_owner(search, &search->thread_by_pthread, owner, wait);
    return true;
}

/* The interpreter's own, which fork() and a few steps of an import take. */
static bool try_import_lock(pyu_wait_search *search, const pyu_waiter *waiter, pyu_error *error) {
    const pyu_layout *layout = search->objects->layout;
    bool is = false;
    if (!pyu_has(layout->import_lock_distance))
        return true;
    uint64_t lock = pyu_interpreter_of(search, waiter->state)->address +
                    (uint64_t)layout->interp_modules + (uint64_t)layout->import_lock_distance;
    if (!is_waited_on(search, waiter, lock, &is, error))
        return false;
    if (!is)
        return true;
    waiter->wait->kind = PYU_WAIT_IMPORT;
    waiter->wait->address = lock;
    return read_owner(search, lock, waiter->wait, error);
}

static bool find_object(pyu_wait_search *search, pyu_waiter *waiter, pyu_error *error) {
    const pyu_wait *wait = waiter->wait;
    uint64_t parked_object = waiter->parked - pyu_body_of(search->objects->layout, 0);
    if (waiter->parked && !try_object(search, waiter, parked_object, error) &&
        pyu_error_is_fatal(error))
        return false;
    return (wait->kind || try_import_lock(search, waiter, error)) &&
           (wait->kind || try_value_stack(search, waiter, error)) &&
           pyu_find_join_wait(search, waiter, error) &&
           (wait->kind || try_held_locks(search, waiter, error));
}

bool pyu_find_lock_wait(pyu_wait_search *search, pyu_waiter *waiter, pyu_error *error) {
    pyu_wait *wait = waiter->wait;
    if (!pyu_inspector_read_stack(search->inspector, waiter->state, error) ||
        !find_object(search, waiter, error) ||
        (wait->kind == PYU_WAIT_LOCK && !pyu_find_condition_wait(search, waiter, error)) ||
        (wait->kind == PYU_WAIT_LOCK && !pyu_find_module_wait(search, waiter, error)) ||
        (wait->kind == PYU_WAIT_RLOCK &&
         !read_owner(search, pyu_body_of(search->objects->layout, wait->address), wait, error)))
        return false;
    return (wait->kind != PYU_WAIT_LOCK && wait->kind != PYU_WAIT_RLOCK) ||
           pyu_find_lock_holder(search, waiter, error);
}
