/* Waits below Python: for the GIL, and for a pthread_mutex_t of glibc. */
#include "analysis/wait_search.h"

/* After its count of switches the GIL has a condition and a mutex, and then another pair. */
enum { CONDITION_SIZE = 48, GIL_PRIMITIVES_SIZE = 176 };
enum { FUTEX_COMMAND = 0x7f, FUTEX_LOCK_PI = 6, FUTEX_LOCK_PI2 = 13, FUTEX_TID = 0x3fffffff };
enum { MAX_TID = 1 << 22, MAX_USERS = 1 << 12, CONTENDED = 2 };
enum { MUTEX_TYPE = 3, ROBUST = 16, INHERITS = 32, SHARED = 128, ELISION = 256 | 512 };

typedef struct mutex {
    uint32_t word, count, owner, users, kind, spins;
    uint64_t robust_links[2];
} mutex;

static uint64_t condition_of(const pyu_layout *layout, const pyu_interpreter *interpreter) {
    return interpreter->gil_address + (uint64_t)layout->gil_switches + sizeof(uint64_t);
}

/* A thread that takes the GIL marks it as locked before it names itself, all under the GIL's mutex.
 * Until then the last holder only seems to hold it. */
static bool is_changing_hands(pyu_wait_search *search, const pyu_interpreter *interpreter) {
    uint64_t address = condition_of(search->objects->layout, interpreter) + CONDITION_SIZE;
    uint32_t word = 0;
    pyu_error error;
    return !pyu_read_part(search->objects, address, &word, sizeof word, &error) || word;
}

void pyu_find_gil_wait(pyu_wait_search *search, const pyu_waiter *waiter) {
    const pyu_thread *thread = pyu_state_at(search, waiter->state);
    const pyu_interpreter *interpreter = pyu_interpreter_of(search, waiter->state);
    pyu_wait *wait = waiter->wait;
    if (thread->gil != PYU_GIL_WAITS &&
        !pyu_waits_for_gil(thread->gil_condition, waiter->call->address, waiter->call->operation))
        return;
    wait->kind = PYU_WAIT_GIL;
    wait->address = interpreter->gil_address;
    wait->has_timeout = false; /* it wakes only to ask again */
    wait->ownership = PYU_OWNERSHIP_UNKNOWN;
    uint32_t holder = pyu_map_get(&search->thread_by_state, interpreter->gil.last_holder, 0);
    if (interpreter->gil.locked && holder != PYU_NONE &&
        holder != search->thread_of_state[waiter->state] &&
        !is_changing_hands(search, interpreter)) {
        wait->owner = holder;
        wait->ownership = PYU_OWNERSHIP_RECORDED;
    }
}

static bool is_part_of_a_gil(const pyu_wait_search *search, uint64_t address) {
    const pyu_thread_list *list = &search->inspector->list;
    for (size_t i = 0; i < list->interpreters.count; i++) {
        if (address - condition_of(search->objects->layout, &list->interpreters.items[i]) <
            GIL_PRIMITIVES_SIZE)
            return true;
    }
    return false;
}

/* glibc's own locks, such as malloc's, sleep in the same way but have none of these members. */
static bool is_held_mutex(const pyu_wait_search *search, const pyu_futex_call *call,
                          const mutex *it) {
    uint64_t command = call->operation & FUTEX_COMMAND;
    bool inherits = command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2;
    if (!it->owner || it->owner > MAX_TID || !it->users ||
        it->users > MAX_USERS + search->thread_count ||
        (it->kind & ~(uint32_t)(MUTEX_TYPE | ROBUST | INHERITS | SHARED | ELISION)) ||
        inherits != ((it->kind & INHERITS) != 0))
        return false;
    if (it->kind & (ROBUST | INHERITS))
        return (it->word & FUTEX_TID) == it->owner;
    return (uint32_t)call->expected == CONTENDED && it->word && it->word <= CONTENDED &&
           !it->robust_links[0] && !it->robust_links[1];
}

void pyu_find_mutex_wait(pyu_wait_search *search, const pyu_waiter *waiter) {
    const pyu_futex_call *call = waiter->call;
    pyu_wait *wait = waiter->wait;
    mutex it;
    _Static_assert(sizeof it == sizeof waiter->futex, "the copy is as large as a mutex");
    memcpy(&it, waiter->futex, sizeof it);
    if (is_part_of_a_gil(search, call->address) || !is_held_mutex(search, call, &it))
        return;
    wait->kind = PYU_WAIT_MUTEX;
    wait->address = call->address;
    pyu_set_recorded_owner(search, &search->thread_by_tid, it.owner, wait);
    /* Another process may hold it. Every robust mutex has that flag. */
    if ((it.kind & SHARED) && wait->ownership == PYU_OWNERSHIP_GONE)
        wait->ownership = PYU_OWNERSHIP_UNLISTED;
}
