#include "sampler/thread_table.h"

#include "unwind/garbage_collection.h"
#include "unwind/thread_names.h"

/* A list that changes under the reader looks broken, and is whole a moment later. */
enum { LISTING_TRIES = 3 };

/* A wait this much longer than the one before is a stall, as when the debugger loads symbols. */
enum { STALL_FACTOR = 4, STALL_NANOSECONDS = 10000000 };

static void destroy_thread(pyu_sampled_thread *thread) {
    pyu_read_plan_free(&thread->plan);
    free(thread->stack.frames.items);
    free(thread->path.items);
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
        thread->entry = PYU_NONE;
    }
    thread->state = listed->state;
    thread->interpreter = listed->interpreter;
    thread->is_settled = false;
    thread->is_done &= !thread->is_gone;
    thread->is_gone = false;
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
    return ok;
}

/* A C thread gets a new thread state for each call into Python, and is one thread all the same. */
static bool enter_in_profile(pyu_thread_table *table, pyu_sampled_thread *thread,
                             const pyu_thread_state *state, pyu_error *error) {
    pyu_profile *profile = table->profile;
    pyu_profile_thread entry = {
        .tid = state->tid,
        .pthread = state->pthread,
        .interpreter = table->list.interpreters.items[thread->interpreter].id,
        .name = PYU_NONE,
        .is_main = state->pthread == table->list.main_pthread,
    };
    uint64_t identity =
        (state->tid ? state->tid : state->serial) << 24 ^ (uint64_t)entry.interpreter;
    thread->entry = pyu_map_get(&table->profile_threads, state->pthread, identity);
    thread->age = 0;
    if (thread->entry != PYU_NONE) {
        thread->is_named = true; /* it has had its tries */
        return true;
    }
    return pyu_profile_add_thread(profile, entry, &thread->entry, error) &&
           (pyu_map_put(&table->profile_threads, state->pthread, identity, thread->entry) ||
            PYU_FAIL_MEMORY(error));
}

/* The node of the outermost `depth` frames. */
static bool find_path(pyu_thread_table *table, pyu_sampled_thread *thread, size_t depth,
                      uint32_t *node, pyu_error *error) {
    const pyu_frame *frames = thread->stack.frames.items;
    if (!PYU_RESERVE(thread->path, depth))
        return PYU_FAIL_MEMORY(error);
    pyu_step *path = thread->path.items;
    size_t same = 0;
    while (same < pyu_min(depth, thread->path.count) &&
           path[same].location == frames[same].location)
        same++;
    *node = same ? path[same - 1].node : PYU_NONE;
    for (thread->path.count = same; same < depth; thread->path.count = ++same) {
        if (!pyu_profile_node(table->profile, *node, frames[same].location, node, error))
            return false;
        path[same] = (pyu_step){*node, frames[same].location};
    }
    return true;
}

static bool find_node(pyu_thread_table *table, pyu_sampled_thread *thread, uint32_t *node,
                      pyu_error *error) {
    const pyu_stack *stack = &thread->stack;
    if (table->merger.unwind)
        return pyu_native_merger_node(&table->merger, table->profile,
                                      pyu_thread_table_host(table, thread), stack, thread->gc_depth,
                                      node, error);
    if (!thread->gc_depth)
        return find_path(table, thread, stack->frames.count, node, error);
    uint32_t marker = 0;
    bool ok = find_path(table, thread, thread->gc_depth, node, error) &&
              pyu_intern_collection(&table->profile->interner, &marker, error) &&
              pyu_profile_node(table->profile, *node, marker, node, error);
    for (size_t i = thread->gc_depth; ok && i < stack->frames.count; i++)
        ok = pyu_profile_node(table->profile, *node, stack->frames.items[i].location, node, error);
    return ok;
}

const pyu_thread_state *pyu_thread_table_host(const pyu_thread_table *table,
                                              const pyu_sampled_thread *thread) {
    const pyu_thread_state *guest = &thread->state;
    const pyu_thread_state *runner = guest;
    if (thread->interpreter && pyu_is_on_c_stack(guest, guest->cframe)) {
        for (size_t i = 0; i < table->threads.count; i++) {
            if (!table->threads.items[i]->interpreter)
                runner = pyu_nearer_runner(guest, runner, &table->threads.items[i]->state);
        }
    }
    return runner;
}

/* Enters the thread that runs this state, at first and whenever another takes it over. */
static bool follow_host(pyu_thread_table *table, pyu_sampled_thread *thread, pyu_error *error) {
    const pyu_thread_state *runner = pyu_thread_table_host(table, thread);
    if (thread->entry != PYU_NONE &&
        table->profile->threads.items[thread->entry].pthread == runner->pthread)
        return true;
    thread->is_named = false;
    return enter_in_profile(table, thread, runner, error);
}

void pyu_thread_table_advance(pyu_thread_table *table, uint64_t nanoseconds) {
    if (!table->tick)
        table->origin = nanoseconds;
    uint64_t now = table->origin + table->time;
    uint64_t wait = pyu_max(nanoseconds, now) - now;
    /* A run's samples are taken to be evenly spaced, so a stall counts as a tick that all missed.
     */
    table->tick += wait > STALL_FACTOR * table->wait + STALL_NANOSECONDS ? 2 : 1;
    table->time += wait;
    table->wait = wait;
}

bool pyu_thread_table_record(pyu_thread_table *table, pyu_sampled_thread *thread,
                             pyu_error *error) {
    /* Native frames change under a Python stack that stands still. */
    if (!thread->is_recorded || table->merger.unwind) {
        if (!follow_host(table, thread, error) || !find_node(table, thread, &thread->node, error))
            return false;
        thread->is_recorded = true;
    }
    pyu_open_run *open = &table->profile->open_runs.items[thread->entry];
    bool follows = table->tick - open->tick <= 1;
    open->tick = table->tick;
    return pyu_profile_add_sample(table->profile, thread->entry, thread->node, table->time, follows,
                                  error);
}

/* A thread gets its name a little after it starts, or never, so the tries grow ever rarer. */
static bool is_due_a_try(pyu_sampled_thread *thread) {
    if (thread->is_named)
        return false;
    thread->age++;
    return (thread->age & (thread->age - 1)) == 0;
}

bool pyu_thread_table_name(pyu_thread_table *table, bool all, pyu_error *error) {
    pyu_memory_reader *reader = &table->objects->reader;
    bool was_caching = reader->caching;
    bool has_objects = false;
    bool ok = true;
    pyu_thread_objects thread_objects = {0};
    for (size_t i = 0; ok && i < table->threads.count; i++) {
        pyu_sampled_thread *thread = table->threads.items[i];
        if (thread->entry == PYU_NONE || !(all || is_due_a_try(thread)))
            continue;
        if (!has_objects) {
            pyu_memory_reader_restart(reader, true);
            ok = pyu_thread_objects_read(table->objects, &table->list, &thread_objects, error);
            has_objects = true;
        }
        pyu_profile_thread *entry = &table->profile->threads.items[thread->entry];
        ok = ok && pyu_thread_identify(table->objects, &thread_objects, entry->pthread,
                                       &table->profile->interner, &entry->name, &entry->tid, error);
        thread->is_named = entry->name != PYU_NONE;
    }
    if (has_objects) {
        pyu_thread_objects_free(&thread_objects);
        pyu_memory_reader_restart(reader, was_caching);
    }
    return ok;
}

void pyu_thread_table_free(pyu_thread_table *table) {
    for (size_t i = 0; i < table->threads.count; i++)
        destroy_thread(table->threads.items[i]);
    free((void *)table->threads.items);
    pyu_thread_list_free(&table->list);
    pyu_map_clear(&table->profile_threads);
    pyu_native_merger_free(&table->merger);
}
