#include "sampler/recorder.h"

#include "unwind/garbage_collection.h"
#include "unwind/thread_names.h"

/* A wait this much longer than the one before is a stall, as when the debugger loads symbols. */
enum { STALL_FACTOR = 4, STALL_NANOSECONDS = 10000000 };
static const uint64_t NAMED = UINT64_MAX;

/* A C thread gets a new thread state for each call into Python, and is one thread all the same. */
static bool enter_in_profile(pyu_recorder *recorder, pyu_sampled_thread *thread,
                             const pyu_thread_state *state, pyu_error *error) {
    pyu_profile *profile = recorder->profile;
    pyu_profile_thread entry = {
        .tid = state->tid,
        .pthread = state->pthread,
        .interpreter = recorder->table->list.interpreters.items[thread->interpreter].id,
        .name = PYU_NONE,
        .is_main = state->pthread == recorder->table->list.main_pthread,
    };
    uint64_t identity =
        (state->tid ? state->tid : state->serial) << 24 ^ (uint64_t)entry.interpreter;
    thread->record.entry = pyu_map_get(&recorder->profile_threads, state->pthread, identity);
    if (thread->record.entry != PYU_NONE) {
        thread->record.unnamed_ticks = NAMED; /* it has had its tries */
        return true;
    }
    return pyu_profile_add_thread(profile, entry, &thread->record.entry, error) &&
           (pyu_map_put(&recorder->profile_threads, state->pthread, identity,
                        thread->record.entry) ||
            PYU_FAIL_MEMORY(error));
}

/* The node of the outermost `depth` frames. */
static bool find_path(pyu_recorder *recorder, pyu_sampled_thread *thread, size_t depth,
                      uint32_t *node, pyu_error *error) {
    const pyu_frame *frames = thread->stack.frames.items;
    if (!PYU_RESERVE(thread->record.path, depth))
        return PYU_FAIL_MEMORY(error);
    pyu_path_step *path = thread->record.path.items;
    size_t same = 0;
    while (same < pyu_min(depth, thread->record.path.count) &&
           path[same].location == frames[same].location)
        same++;
    *node = same ? path[same - 1].node : PYU_NONE;
    for (thread->record.path.count = same; same < depth; thread->record.path.count = ++same) {
        if (!pyu_profile_node(recorder->profile, *node, frames[same].location, node, error))
            return false;
        path[same] = (pyu_path_step){*node, frames[same].location};
    }
    return true;
}

static bool find_node(pyu_recorder *recorder, pyu_sampled_thread *thread, uint32_t *node,
                      pyu_error *error) {
    const pyu_stack *stack = &thread->stack;
    if (recorder->merger.unwind)
        return pyu_native_merger_node(&recorder->merger, recorder->profile,
                                      pyu_thread_table_runner(recorder->table, thread), stack,
                                      thread->gc_depth, node, error);
    if (!thread->gc_depth)
        return find_path(recorder, thread, stack->frames.count, node, error);
    uint32_t marker = 0;
    bool ok = find_path(recorder, thread, thread->gc_depth, node, error) &&
              pyu_intern_collection(&recorder->profile->interner, &marker, error) &&
              pyu_profile_node(recorder->profile, *node, marker, node, error);
    for (size_t i = thread->gc_depth; ok && i < stack->frames.count; i++)
        ok = pyu_profile_node(recorder->profile, *node, stack->frames.items[i].location, node,
                              error);
    return ok;
}

/* Enters the thread that runs this state, at first and whenever another takes it over. */
static bool follow_runner(pyu_recorder *recorder, pyu_sampled_thread *thread, pyu_error *error) {
    const pyu_thread_state *runner = pyu_thread_table_runner(recorder->table, thread);
    if (thread->record.entry != PYU_NONE &&
        recorder->profile->threads.items[thread->record.entry].pthread == runner->pthread)
        return true;
    thread->record.unnamed_ticks = 0;
    return enter_in_profile(recorder, thread, runner, error);
}

void pyu_recorder_advance(pyu_recorder *recorder, uint64_t nanoseconds) {
    if (!recorder->tick)
        recorder->origin = nanoseconds;
    uint64_t now = recorder->origin + recorder->time;
    uint64_t wait = pyu_max(nanoseconds, now) - now;
    /* A run's samples are taken to be evenly spaced, so a stall counts as a tick that all missed.
     */
    recorder->tick += wait > STALL_FACTOR * recorder->wait + STALL_NANOSECONDS ? 2 : 1;
    recorder->time += wait;
    recorder->wait = wait;
}

bool pyu_recorder_add(pyu_recorder *recorder, pyu_sampled_thread *thread, pyu_error *error) {
    /* Native frames change under a Python stack that stands still. */
    bool has_node = thread->record.node != PYU_NONE && !recorder->merger.unwind;
    if (!has_node && !(follow_runner(recorder, thread, error) &&
                       find_node(recorder, thread, &thread->record.node, error)))
        return false;
    pyu_open_run *open = &recorder->profile->open_runs.items[thread->record.entry];
    bool follows = recorder->tick - open->tick <= 1;
    open->tick = recorder->tick;
    return pyu_profile_add_sample(recorder->profile, thread->record.entry, thread->record.node,
                                  recorder->time, follows, error);
}

bool pyu_recorder_has_stack(const pyu_recorder *recorder, const pyu_sampled_thread *thread) {
    uint32_t node = PYU_NONE;
    for (size_t i = 0; i < thread->stack.frames.count; i++) {
        node = pyu_map_get(&recorder->profile->node_index, node,
                           thread->stack.frames.items[i].location);
        if (node == PYU_NONE)
            return false;
    }
    return true;
}

/* A thread gets its name a little after it starts, or never, so the tries grow ever rarer. */
static bool is_due_a_try(pyu_sampled_thread *thread) {
    uint64_t *ticks = &thread->record.unnamed_ticks;
    if (*ticks == NAMED)
        return false;
    ++*ticks;
    return (*ticks & (*ticks - 1)) == 0;
}

bool pyu_recorder_name_threads(pyu_recorder *recorder, bool all, pyu_error *error) {
    pyu_memory_reader *reader = &recorder->table->objects->reader;
    bool was_caching = reader->caching;
    bool has_objects = false;
    bool ok = true;
    pyu_thread_objects thread_objects = {0};
    for (size_t i = 0; ok && i < recorder->table->threads.count; i++) {
        pyu_sampled_thread *thread = recorder->table->threads.items[i];
        if (thread->record.entry == PYU_NONE || !(all || is_due_a_try(thread)))
            continue;
        if (!has_objects) {
            pyu_memory_reader_restart(reader, true);
            ok = pyu_thread_objects_read(recorder->table->objects, &recorder->table->list,
                                         &thread_objects, error);
            has_objects = true;
        }
        pyu_profile_thread *entry = &recorder->profile->threads.items[thread->record.entry];
        ok = ok &&
             pyu_thread_identify(recorder->table->objects, &thread_objects, entry->pthread,
                                 &recorder->profile->interner, &entry->name, &entry->tid, error);
        if (entry->name != PYU_NONE)
            thread->record.unnamed_ticks = NAMED;
    }
    if (has_objects) {
        pyu_thread_objects_free(&thread_objects);
        pyu_memory_reader_restart(reader, was_caching);
    }
    return ok;
}

void pyu_recorder_free(pyu_recorder *recorder) {
    pyu_map_clear(&recorder->profile_threads);
    pyu_native_merger_free(&recorder->merger);
}
