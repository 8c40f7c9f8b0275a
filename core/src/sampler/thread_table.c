#include "sampler/thread_table.h"

#include "unwind/thread_names.h"

/* A list that changes under the reader looks broken, and is whole a moment later. */
enum { LISTING_TRIES = 3 };

/* Each state's successor for each pyu_table_event. */
static const pyu_read_state next_states[PYU_READ_STATES][3] = {
    [PYU_THREAD_DUE] = {PYU_THREAD_DUE, PYU_THREAD_DUE, PYU_THREAD_DUE},
    [PYU_THREAD_READ] = {PYU_THREAD_DUE, PYU_THREAD_READ, PYU_THREAD_READ},
    [PYU_THREAD_STILL] = {PYU_THREAD_CARRIED, PYU_THREAD_READ, PYU_THREAD_READ},
    [PYU_THREAD_CARRIED] = {PYU_THREAD_CARRIED, PYU_THREAD_DUE, PYU_THREAD_DUE},
    [PYU_THREAD_MISSING] = {PYU_THREAD_DUE, PYU_THREAD_MISSING, PYU_THREAD_DUE},
    [PYU_THREAD_IGNORED] = {PYU_THREAD_IGNORED, PYU_THREAD_IGNORED, PYU_THREAD_DUE},
};

void pyu_thread_table_apply(pyu_thread_table *table, pyu_table_event event) {
    for (size_t i = 0; i < table->threads.count; i++) {
        pyu_sampled_thread *thread = table->threads.items[i];
        thread->read_state = next_states[thread->read_state][event];
    }
}

static void destroy_thread(pyu_sampled_thread *thread) {
    pyu_read_plan_free(&thread->plan);
    free(thread->stack.frames.items);
    free(thread->record.path.items);
    free(thread);
}

/* Keeps the followed threads that are listed, and leaves their positions in `known`. */
static bool drop_unlisted(pyu_thread_table *table, pyu_map *known, pyu_error *error) {
    pyu_map listed = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < table->list.threads.count; i++) {
        const pyu_thread_state *state = &table->list.threads.items[i].state;
        ok = pyu_map_put(&listed, state->address, state->serial, i) || PYU_FAIL_MEMORY(error);
    }
    size_t kept = 0;
    for (size_t i = 0; i < table->threads.count; i++) {
        pyu_sampled_thread *thread = table->threads.items[i];
        const pyu_thread_state *state = &thread->state;
        if (ok && pyu_map_get(&listed, state->address, state->serial) != PYU_NONE) {
            ok = pyu_map_put(known, state->address, state->serial, kept) || PYU_FAIL_MEMORY(error);
            table->threads.items[kept++] = thread;
        } else {
            destroy_thread(thread);
        }
    }
    table->threads.count = kept;
    pyu_map_clear(&listed);
    return ok;
}

static bool follow(pyu_thread_table *table, const pyu_listed_thread *listed, const pyu_map *known,
                   pyu_error *error) {
    uint32_t index = pyu_map_get(known, listed->state.address, listed->state.serial);
    pyu_sampled_thread *thread =
        index == PYU_NONE ? calloc(1, sizeof *thread) : table->threads.items[index];
    if (index == PYU_NONE) {
        if (!thread || !PYU_PUSH(table->threads, thread)) {
            free(thread);
            return PYU_FAIL_MEMORY(error);
        }
        thread->record.entry = thread->record.node = PYU_NONE;
        thread->unchanged_reads = UINT32_MAX; /* it is taken for idle until it moves */
    }
    thread->state = listed->state;
    thread->interpreter = listed->interpreter;
    return true;
}

bool pyu_thread_table_refresh(pyu_thread_table *table, pyu_error *error) {
    pyu_thread_list *list = &table->list;
    int tries = 0;
    do {
        if (!pyu_thread_list_read(table->objects, table->runtime, list, error))
            return false;
    } while (list->problem.status != PYU_OK && ++tries < LISTING_TRIES);
    if (list->problem.status == PYU_OK)
        table->whole_count = list->threads.count;
    pyu_map known = {0};
    bool ok = drop_unlisted(table, &known, error);
    for (size_t i = 0; ok && i < list->threads.count; i++)
        ok = follow(table, &list->threads.items[i], &known, error);
    pyu_map_clear(&known);
    pyu_thread_table_apply(table, PYU_THREADS_LISTED);
    return ok;
}

static const pyu_thread_state *main_state(const void *table, size_t index) {
    const pyu_sampled_thread *thread = ((const pyu_thread_table *)table)->threads.items[index];
    return thread->interpreter ? NULL : &thread->state;
}

const pyu_thread_state *pyu_thread_table_runner(const pyu_thread_table *table,
                                                const pyu_sampled_thread *thread) {
    return thread->interpreter
               ? pyu_find_runner(&thread->state, table, table->threads.count, main_state)
               : &thread->state;
}

/* Before 3.11 a thread state holds no id, and libc or `threading` must tell. */
static bool ask_for_id(pyu_thread_table *table, uint64_t pthread, uint64_t *tid, pyu_error *error) {
    pyu_thread_objects thread_objects = {0};
    pyu_interner unused = {0};
    uint32_t name = PYU_NONE;
    bool ok =
        pyu_thread_objects_read(table->objects, &table->list, &thread_objects, error) &&
        pyu_thread_identify(table->objects, &thread_objects, pthread, &unused, &name, tid, error);
    pyu_thread_objects_free(&thread_objects);
    pyu_interner_free(&unused);
    return ok;
}

bool pyu_thread_table_find_os_thread(pyu_thread_table *table, pyu_sampled_thread *thread,
                                     pyu_error *error) {
    const pyu_thread_state *runner = pyu_thread_table_runner(table, thread);
    pyu_thread_id id = {runner->tid, runner->pthread};
    if (thread->os_thread && thread->runner_id.tid == id.tid &&
        thread->runner_id.pthread == id.pthread)
        return true;
    thread->runner_id = id;
    thread->os_thread = 0;
    if (!id.tid && !ask_for_id(table, id.pthread, &id.tid, error))
        return false;
    thread->os_thread = pyu_os_thread_find(&table->os_threads, table->pid, id.tid);
    /* Some versions leave the parent's id in the thread that survives a fork. */
    if (!thread->os_thread && id.pthread == table->list.main_pthread)
        thread->os_thread = table->pid;
    return thread->os_thread || pyu_fail_unreadable(error, "the thread", thread->state.address);
}

static bool is_alive(uint64_t pid, uint64_t tid) {
    pyu_os_thread main; /* which lingers after its exit */
    return tid == pid ? pyu_os_thread_inspect(pid, tid, &main)
                      : tid && pyu_os_thread_exists(pid, tid);
}

bool pyu_thread_table_find_exits(pyu_thread_table *table, pyu_error *error) {
    for (size_t i = 0; table->pid && i < table->threads.count; i++) {
        pyu_sampled_thread *thread = table->threads.items[i];
        /* A subinterpreter's state, and one that has yet to run, may name another thread. */
        if (thread->has_exited || thread->interpreter || !pyu_has_stack(thread) ||
            !thread->stack.frames.count)
            continue;
        if (!pyu_thread_table_find_os_thread(table, thread, error) && pyu_error_is_fatal(error))
            return false;
        bool has_id = thread->os_thread || thread->state.tid;
        thread->has_exited = has_id && !is_alive(table->pid, thread->os_thread);
    }
    return true;
}

void pyu_thread_table_free(pyu_thread_table *table) {
    for (size_t i = 0; i < table->threads.count; i++)
        destroy_thread(table->threads.items[i]);
    free((void *)table->threads.items);
    pyu_thread_list_free(&table->list);
    pyu_map_clear(&table->os_threads.by_own_id);
    pyu_map_clear(&table->os_threads.indexed);
}
