/* What the standard library builds on a plain lock. Each is known by the frames that wait, and is
 * checked against their `self`. */
#include "analysis/wait_search.h"
#include "objects/dict.h"
#include "objects/str.h"

enum { MAX_LIBRARY_FRAMES = 5, MAX_THREADS = 1 << 20 };
/* A thread's handle has an event, which a joiner parks on, among its first words. */
enum { HANDLE_WORDS = 10, EVENT_HAS_WAITERS = 2 };

static const char THREADING[] = "threading.py";

/* The methods that wait on a Condition of their object, or on the object itself. */
static const struct {
    const char *file, *function;
    pyu_wait_kind kind;
} METHODS[] = {
    {THREADING, "wait", PYU_WAIT_EVENT},
    {THREADING, "wait_for", PYU_WAIT_CONDITION},
    {THREADING, "acquire", PYU_WAIT_SEMAPHORE},
    {THREADING, "_wait", PYU_WAIT_BARRIER},
    {THREADING, "_enter", PYU_WAIT_BARRIER},
    {"queue.py", "get", PYU_WAIT_QUEUE},
    {"queue.py", "put", PYU_WAIT_QUEUE},
    {"queue.py", "join", PYU_WAIT_QUEUE},
    {"concurrent/futures/_base.py", "result", PYU_WAIT_FUTURE},
    {"concurrent/futures/_base.py", "exception", PYU_WAIT_FUTURE},
};

static pyu_wait_kind kind_of_method(const pyu_wait_search *search, uint32_t state, size_t frame) {
    for (size_t i = 0; i < PYU_COUNT_OF(METHODS); i++) {
        if (pyu_frame_runs(search, state, frame, METHODS[i].file, METHODS[i].function))
            return METHODS[i].kind;
    }
    return PYU_WAIT_NONE;
}

static bool find_condition_user(pyu_wait_search *search, pyu_waiter *waiter, pyu_error *error) {
    pyu_wait *wait = waiter->wait;
    for (; waiter->user_frame < MAX_LIBRARY_FRAMES; waiter->user_frame++) {
        pyu_wait_kind kind = kind_of_method(search, waiter->state, waiter->user_frame);
        uint64_t self = 0;
        bool has_it = false;
        if (!kind)
            break;
        if (!pyu_read_self(search, waiter->state, waiter->user_frame, &self, error))
            return false;
        if (self == wait->address)
            continue;
        if (wait->kind == PYU_WAIT_CONDITION &&
            !pyu_has_attribute_value(search, self, wait->address, &has_it, error))
            return false;
        if (!has_it)
            break;
        wait->kind = kind;
        wait->address = self;
    }
    return true;
}

bool pyu_find_condition_wait(pyu_wait_search *search, pyu_waiter *waiter, pyu_error *error) {
    pyu_wait *wait = waiter->wait;
    uint64_t self = 0;
    bool is_condition = false;
    if (!pyu_frame_runs(search, waiter->state, 0, THREADING, "wait"))
        return true;
    if (!pyu_read_self(search, waiter->state, 0, &self, error) ||
        !pyu_is_condition(search, waiter->state, self, &is_condition, error))
        return false;
    if (!is_condition)
        return true;
    wait->kind = PYU_WAIT_CONDITION;
    wait->address = self;
    waiter->user_frame = 1;
    return find_condition_user(search, waiter, error) &&
           (wait->kind != PYU_WAIT_FUTURE || pyu_find_future_runner(search, wait, error));
}

bool pyu_find_module_wait(pyu_wait_search *search, pyu_waiter *waiter, pyu_error *error) {
    pyu_object_reader *objects = search->objects;
    pyu_wait *wait = waiter->wait;
    uint64_t self = 0;
    uint64_t value = 0;
    uint64_t owner = 0;
    pyu_type type;
    pyu_str name;
    if (!pyu_frame_takes_module_lock(search, waiter->state, 0))
        return true;
    if (!pyu_read_self(search, waiter->state, 0, &self, error) ||
        !pyu_attribute_get(objects, self, "wakeup", &value, error))
        return false;
    if (value != wait->address)
        return true;
    wait->kind = PYU_WAIT_IMPORT;
    wait->address = self;
    wait->ownership = PYU_OWNERSHIP_UNREADABLE;
    if (!pyu_attribute_get(objects, self, "name", &value, error) ||
        !pyu_locate_str(objects, value, &name, "the module's name", error) ||
        !pyu_intern_str(objects, &name, &search->inspector->snapshot->interner, &wait->name,
                        "the module's name", error) ||
        !pyu_attribute_get(objects, self, "owner", &value, error) ||
        !pyu_read_type_of(objects, value, &type, error) ||
        ((type.flags & PYU_TYPE_INT) && !pyu_read_unsigned(objects, value, &owner, error)))
        return false;
    wait->has_global_name = true;
    pyu_set_recorded_owner(search, &search->thread_by_pthread, owner, wait);
    return true;
}

/* A Thread has a lock that is held while it lives, or from 3.13 a handle. */
static bool add_joinable(pyu_wait_search *search, uint64_t ident, uint64_t thread,
                         pyu_error *error) {
    pyu_object_reader *objects = search->objects;
    pyu_joinable joinable = {.object = thread};
    uint64_t address = 0;
    if (!pyu_read_unsigned(objects, ident, &joinable.pthread, error) ||
        !pyu_attribute_get(objects, thread, "_tstate_lock", &address, error))
        return false;
    if (!address &&
        (!pyu_attribute_get(objects, thread, "_os_thread_handle", &address, error) ||
         (!address && !pyu_attribute_get(objects, thread, "_handle", &address, error)) ||
         !pyu_read_member(objects, pyu_body_of(objects->layout, address), 0, &address, error)))
        return false;
    return (pyu_map_put(&search->joinable_by_address, address, 0, search->joinables.count) &&
            PYU_PUSH(search->joinables, joinable)) ||
           PYU_FAIL_MEMORY(error);
}

static bool read_joinables(pyu_wait_search *search, uint32_t state, pyu_error *error) {
    pyu_lock_classes *classes = pyu_classes_of(search, state, error);
    pyu_items items;
    uint64_t ident = 0;
    uint64_t thread = 0;
    if (!classes || classes->has_joinables)
        return classes != NULL;
    classes->has_joinables = true;
    if (!pyu_dict_items(search->objects, classes->active_threads, &items, error))
        return false;
    items.count = pyu_min(items.count, MAX_THREADS);
    while (pyu_items_next(search->objects, &items, &ident, &thread, error)) {
        if (!ident)
            return true;
        if (!add_joinable(search, ident, thread, error) && pyu_error_is_fatal(error))
            break;
    }
    return false;
}

static uint32_t find_handle(const pyu_wait_search *search, uint64_t event) {
    uint32_t found = PYU_NONE;
    for (uint64_t i = 0; i < HANDLE_WORDS && found == PYU_NONE; i++)
        found = pyu_map_get(&search->joinable_by_address, (event / 8 - i) * 8, 0);
    return found;
}

bool pyu_find_join_wait(pyu_wait_search *search, pyu_waiter *waiter, pyu_error *error) {
    pyu_wait *wait = waiter->wait;
    uint32_t state = waiter->state;
    bool is_lock = wait->kind == PYU_WAIT_LOCK;
    uint8_t event = 0;
    size_t methods = pyu_frame_runs(search, state, 0, THREADING, "_wait_for_tstate_lock") ? 2
                     : pyu_frame_runs(search, state, 0, THREADING, "join")                ? 1
                                                                                          : 0;
    if ((!methods && !pyu_frame_runs(search, state, 0, THREADING, "_shutdown")) ||
        (!is_lock && (wait->kind || !waiter->parked)))
        return true;
    if (!read_joinables(search, state, error) ||
        (!is_lock && !pyu_read_part(search->objects, waiter->parked, &event, 1, error)))
        return false;
    if (!is_lock && event != EVENT_HAS_WAITERS)
        return true;
    uint32_t index = is_lock ? pyu_map_get(&search->joinable_by_address, wait->address, 0)
                             : find_handle(search, waiter->parked);
    if (index == PYU_NONE && !methods)
        return true;
    wait->kind = PYU_WAIT_JOIN;
    waiter->user_frame = methods;
    if (index == PYU_NONE) { /* the thread is ending, and its ident may be another's already */
        wait->ownership = PYU_OWNERSHIP_UNKNOWN;
        return pyu_read_self(search, state, 0, &wait->address, error);
    }
    wait->address = search->joinables.items[index].object;
    pyu_set_recorded_owner(search, &search->thread_by_pthread,
                           search->joinables.items[index].pthread, wait);
    return true;
}
