/* What each thread waits for. The futex that it sleeps on tells which object that is. */
#include "analysis/object_names.h"
#include "analysis/wait_search.h"
#include "repr/printer.h"

enum {
    FUTEX_FLAGS = 128 | 256,
    LOWEST_ADDRESS = 1 << 22,
    FUTEX_WAIT = 0,
    FUTEX_LOCK_PI = 6,
    FUTEX_WAIT_BITSET = 9,
    FUTEX_LOCK_PI2 = 13
};
static const uint32_t AARCH64_SYSTEM_CALL = 0xd4000001;

/* A state's own copy of the id can be stale after a fork, where libc's is not. */
static uint64_t own_tid(pyu_wait_search *search, const pyu_thread *thread, uint64_t callers_tid) {
    uint64_t tid = 0;
    if (thread->tid != callers_tid)
        (void)pyu_read_libc_tid(search, thread->pthread, &tid);
    return tid ? tid : thread->tid;
}

/* In a PID namespace the target's ids are not the caller's, so only a state can tell a thread's. */
static bool index_threads(pyu_wait_search *search, uint32_t *first_state, uint32_t *next_state) {
    const pyu_inspector *inspector = search->inspector;
    bool has_same_ids = true;
    search->knows_all_ids = !pyu_snapshot_problem(inspector->snapshot);
    for (uint32_t state = 0; state < inspector->snapshot->threads.count; state++) {
        const pyu_thread *shown = pyu_state_at(search, state);
        uint32_t thread = search->thread_of_state[state];
        if (thread == PYU_NONE) {
            search->knows_all_ids = false;
            continue;
        }
        uint64_t tid = own_tid(search, shown, search->calls[thread].tid);
        has_same_ids &= !tid || tid == search->calls[thread].tid;
        next_state[state] = first_state[thread];
        first_state[thread] = state;
        if (!pyu_map_put(&search->thread_by_state,
                         inspector->list.threads.items[state].state.address, 0, thread) ||
            (tid && !pyu_map_put(&search->thread_by_tid, tid, 0, thread)) ||
            /* A state that has not started names its parent, which is older. */
            (pyu_map_get(&search->thread_by_pthread, shown->pthread, 0) == PYU_NONE &&
             !pyu_map_put(&search->thread_by_pthread, shown->pthread, 0, thread)))
            return false;
    }
    for (size_t thread = 0; thread < search->thread_count; thread++) {
        search->has_stateless_threads |= first_state[thread] == PYU_NONE;
        if (has_same_ids &&
            !pyu_map_put(&search->thread_by_tid, search->calls[thread].tid, 0, thread))
            return false;
    }
    search->knows_all_ids &= has_same_ids || !search->has_stateless_threads;
    return true;
}

/* Registers may show that a thread is in a call, but not in which. No descriptor or pid is as large
 * as an address, and no address as small as an operation. */
static bool is_futex_wait(pyu_wait_search *search, const pyu_futex_call *call) {
    uint64_t command = (uint32_t)call->operation & ~(uint32_t)FUTEX_FLAGS;
    uint32_t code[2];
    pyu_error error;
    if (call->address < LOWEST_ADDRESS || call->address % sizeof *code ||
        (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET && command != FUTEX_LOCK_PI &&
         command != FUTEX_LOCK_PI2))
        return false;
    return !call->pc ||
           (pyu_read_part(search->objects, call->pc - sizeof *code, code, sizeof code, &error) &&
            (code[0] == AARCH64_SYSTEM_CALL || code[1] == AARCH64_SYSTEM_CALL));
}

/* Most lie on a C stack, of which nothing else is wanted, so the cache is passed by. */
static bool read_futex(pyu_wait_search *search, pyu_waiter *waiter, pyu_error *error) {
    pyu_memory_reader *reader = &search->objects->reader;
    uint64_t address = waiter->call->address;
    uint64_t words[1 + PYU_FUTEX_WORDS];
    if (!pyu_read_once(reader, address - sizeof *words, words, sizeof words, "the futex", error)) {
        memset(words, 0, sizeof words); /* it may be at an edge of its mapping */
        for (size_t i = 0; i < PYU_COUNT_OF(words); i++) {
            if (!pyu_read_word(reader, address - 8 + 8 * i, &words[i], "the futex", error) &&
                (i == 1 || pyu_error_is_fatal(error)))
                return false;
        }
    }
    memcpy(waiter->futex, words + 1, sizeof waiter->futex);
    waiter->parked = pyu_is_pointer(words[0] / 8 * 8) ? words[0] : 0;
    return true;
}

/* Every lock of Python's sleeps on a semaphore. One that has been posted is waited for no more. */
static bool find_semaphore_wait(pyu_wait_search *search, pyu_waiter *waiter,
                                const uint32_t *next_state, pyu_error *error) {
    if ((int32_t)waiter->futex[0] > 0 || (int32_t)waiter->call->expected > 0)
        return true;
    for (uint32_t state = waiter->state; state != PYU_NONE && !waiter->wait->kind;
         state = next_state[state]) {
        waiter->state = state;
        if (pyu_state_at(search, state)->gil != PYU_GIL_HOLDS &&
            !pyu_find_lock_wait(search, waiter, error))
            return false;
    }
    return true;
}

static bool find_wait(pyu_wait_search *search, pyu_waiter *waiter, const uint32_t *next_state,
                      pyu_error *error) {
    static const pyu_futex_call NO_CALL;
    const pyu_wait *wait = waiter->wait;
    if (!is_futex_wait(search, waiter->call))
        waiter->call = &NO_CALL;
    for (pyu_waiter each = *waiter; each.state != PYU_NONE && !wait->kind;
         each.state = next_state[each.state])
        pyu_find_gil_wait(search, &each);
    if (wait->kind || !waiter->call->address || waiter->call->address % sizeof(uint64_t))
        return true;
    if (!read_futex(search, waiter, error))
        return false;
    pyu_find_mutex_wait(search, waiter);
    return wait->kind || find_semaphore_wait(search, waiter, next_state, error);
}

static bool name_wait(pyu_wait_search *search, const pyu_waiter *waiter, pyu_error *error) {
    pyu_wait *wait = waiter->wait;
    pyu_object_name name;
    if (!wait->kind || wait->kind == PYU_WAIT_GIL || wait->kind == PYU_WAIT_MUTEX ||
        wait->kind == PYU_WAIT_IMPORT)
        return true;
    wait->name = pyu_map_get(&search->global_names, wait->address, 0);
    wait->has_global_name = wait->name != PYU_NONE;
    if (wait->has_global_name)
        return true;
    const pyu_thread *thread = pyu_state_at(search, waiter->state);
    size_t first = pyu_min(waiter->user_frame, thread->frame_count);
    if (!pyu_name_object(&search->paths, thread->addresses + first, thread->frame_count - first,
                         wait->address, &search->inspector->snapshot->interner, &name, error))
        return false;
    wait->name = name.text;
    wait->has_global_name = name.is_global;
    return !name.is_global || pyu_map_put(&search->global_names, wait->address, 0, name.text) ||
           PYU_FAIL_MEMORY(error);
}

static bool find_waits(pyu_wait_search *search, uint32_t *links, bool with_names, pyu_wait *waits,
                       pyu_error *error) {
    uint32_t *first_state = links;
    uint32_t *next_state = links + search->thread_count;
    for (size_t i = 0; i < search->thread_count; i++)
        first_state[i] = PYU_NONE;
    if (!index_threads(search, first_state, next_state))
        return PYU_FAIL_MEMORY(error);
    for (size_t i = 0; i < search->thread_count; i++) {
        pyu_waiter waiter = {.call = &search->calls[i], .state = first_state[i], .wait = &waits[i]};
        waits[i] = (pyu_wait){.owner = PYU_NONE,
                              .name = PYU_NONE,
                              .taken_at = PYU_NONE,
                              .has_timeout = search->calls[i].timeout != 0};
        if (!find_wait(search, &waiter, next_state, error)) {
            if (pyu_error_is_fatal(error))
                return false;
            waits[i].ownership = PYU_OWNERSHIP_UNREADABLE;
            waits[i].owner = PYU_NONE;
        }
        if (with_names && !name_wait(search, &waiter, error))
            return false;
    }
    return true;
}

static void free_search(pyu_wait_search *search) {
    pyu_map_clear(&search->thread_by_state);
    pyu_map_clear(&search->thread_by_pthread);
    pyu_map_clear(&search->thread_by_tid);
    pyu_map_clear(&search->claim_by_object);
    pyu_map_clear(&search->claim_by_semaphore);
    pyu_map_clear(&search->joinable_by_address);
    pyu_map_clear(&search->outside_blocks);
    pyu_map_clear(&search->global_names);
    pyu_map_clear(&search->lock_kinds);
    pyu_path_finder_free(&search->paths);
    free(search->claims.items);
    free(search->joinables.items);
    free(search->classes);
}

bool pyu_inspector_read_waits(pyu_inspector *inspector, const pyu_futex_call *calls, size_t count,
                              const uint32_t *call_of_thread, bool with_names, pyu_wait *waits,
                              pyu_error *error) {
    pyu_snapshot *snapshot = inspector->snapshot;
    for (size_t i = 0; i < snapshot->threads.count; i++) {
        if (call_of_thread[i] != PYU_NONE && call_of_thread[i] >= count)
            return PYU_FAIL(error, PYU_BAD_ARGUMENT, 0, "there is no call with the index %" PRIu32,
                            call_of_thread[i]);
    }
    if (!pyu_inspector_open_printer(inspector, error))
        return false;
    pyu_wait_search search = {
        .inspector = inspector,
        .objects = &inspector->objects,
        .calls = calls,
        .thread_count = count,
        .thread_of_state = call_of_thread,
        .classes = calloc(inspector->list.interpreters.count + 1, sizeof *search.classes),
        .paths.classifier = &inspector->printer->classifier,
    };
    uint32_t *links = calloc(count + snapshot->threads.count + 1, sizeof *links);
    bool ok = search.classes && links ? find_waits(&search, links, with_names, waits, error)
                                      : PYU_FAIL_MEMORY(error);
    free(links);
    free_search(&search);
    snapshot->catalog = pyu_interner_catalog(&snapshot->interner);
    return ok;
}
