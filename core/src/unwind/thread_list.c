#include "unwind/thread_list.h"

#include "base/map.h"

enum { MAX_INTERPRETERS = 1 << 16, MAX_THREADS = 1 << 20 };

typedef struct lister {
    pyu_object_reader *objects;
    uint64_t runtime;
    pyu_thread_list *list;
    pyu_map seen;
} lister;

pyu_thread_state pyu_parse_thread_state(const pyu_layout *layout, uint64_t address,
                                        const uint8_t *copy) {
    return (pyu_thread_state){
        .address = address,
        .next = pyu_load_word(copy, layout->thread_next),
        .previous = pyu_load_word(copy, layout->thread_previous),
        .interpreter = pyu_load_word(copy, layout->thread_interp),
        .serial = pyu_load_word(copy, layout->thread_serial),
        .pthread = pyu_load_word(copy, layout->thread_pthread),
        .tid = pyu_load_word(copy, layout->thread_tid),
        .frame = pyu_load_word(copy, layout->thread_frame),
        .cframe = pyu_load_word(copy, layout->thread_cframe),
        .base_frame = pyu_load_word(copy, layout->thread_base_frame),
        .chunk = pyu_load_word(copy, layout->thread_chunk),
        .chunk_top = pyu_load_word(copy, layout->thread_chunk_top),
        .depth = (int64_t)pyu_load_int(copy, layout->thread_calls_limit) -
                 pyu_load_int(copy, layout->thread_calls_left),
        .in_tracer = pyu_load_int(copy, layout->thread_in_tracer) != 0,
        .has_tracer = pyu_load_word(copy, layout->thread_tracer) != 0,
        .is_attached = pyu_load_int(copy, layout->thread_attachment) == 1,
        .raised = pyu_load_word(copy, layout->thread_raised),
        .handler = pyu_load_word(copy, layout->thread_handler),
        .wants_gil = pyu_load_int(copy, layout->thread_wants_gil) != 0,
    };
}

static uint64_t runner_distance(const pyu_thread_state *sub_state, const pyu_thread_state *runner) {
    /* A pthread_t points to the top of its stack, except the main thread's. */
    uint64_t distance =
        runner->pthread > sub_state->cframe ? runner->pthread - sub_state->cframe : UINT64_MAX;
    if (runner->cframe > sub_state->cframe && pyu_is_on_c_stack(runner, runner->cframe))
        distance = pyu_min(distance, runner->cframe - sub_state->cframe);
    return distance;
}

const pyu_thread_state *
pyu_find_runner(const pyu_thread_state *sub_state, const void *threads, size_t count,
                const pyu_thread_state *(*main_state)(const void *threads, size_t index)) {
    const pyu_thread_state *runner = sub_state;
    for (size_t i = 0; pyu_is_on_c_stack(sub_state, sub_state->cframe) && i < count; i++) {
        const pyu_thread_state *other = main_state(threads, i);
        if (other && runner_distance(sub_state, other) < runner_distance(sub_state, runner))
            runner = other;
    }
    return runner;
}

pyu_gil_state pyu_parse_gil(const pyu_layout *layout, const uint8_t *copy) {
    return (pyu_gil_state){
        .enabled = !layout->free_threaded || pyu_load_int(copy, layout->gil_enabled) != 0,
        .locked = pyu_load_int(copy, layout->gil_locked) == 1,
        .last_holder = pyu_load_word(copy, layout->gil_holder),
        .switches = pyu_load_word(copy, layout->gil_switches),
    };
}

pyu_gc_state pyu_parse_gc(const pyu_layout *layout, const uint8_t *copy) {
    return (pyu_gc_state){.collecting = pyu_load_int(copy, layout->gc_collecting) == 1,
                          .frame = pyu_load_word(copy, layout->gc_frame)};
}

pyu_gil pyu_gil_of(const pyu_gil_state *gil, const pyu_thread_state *thread) {
    if (!gil->enabled)
        return PYU_GIL_DISABLED;
    if (gil->locked && gil->last_holder == thread->address)
        return PYU_GIL_HOLDS;
    return thread->wants_gil ? PYU_GIL_WAITS : PYU_GIL_RELEASED;
}

uint64_t pyu_gil_condition(const pyu_layout *layout, const pyu_interpreter *interpreter,
                           const pyu_thread_state *thread) {
    if (pyu_has(layout->thread_wants_gil) || !interpreter->gil.locked ||
        pyu_gil_of(&interpreter->gil, thread) != PYU_GIL_RELEASED)
        return 0;
    /* It follows the count of switches in every version. */
    return interpreter->gil_address + (uint64_t)layout->gil_switches + sizeof(uint64_t);
}

bool pyu_waits_for_gil(uint64_t gil_condition, uint64_t first_argument, uint64_t second_argument) {
    enum { CONDITION_SIZE = 48, FUTEX_COMMAND = 0x7f, FUTEX_WAIT = 0, FUTEX_WAIT_BITSET = 9 };
    uint64_t command = second_argument & FUTEX_COMMAND;
    return gil_condition && first_argument - gil_condition < CONDITION_SIZE &&
           (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET);
}

/* Keeps the first problem, and lets the listing go on unless the error is fatal. */
static bool note_problem(pyu_thread_list *list, const pyu_error *error) {
    if (list->problem.status == PYU_OK)
        list->problem = *error;
    return !pyu_error_is_fatal(error);
}

static bool was_seen(const lister *walk, uint64_t address) {
    return pyu_map_get(&walk->seen, address, 0) != PYU_NONE;
}

static bool visit(lister *walk, uint64_t address, const char *what, pyu_error *error) {
    if (was_seen(walk, address))
        return pyu_fail_corrupt(error, what, address, "is in its list twice");
    return pyu_map_put(&walk->seen, address, 0, 0) || PYU_FAIL_MEMORY(error);
}

/* Lists the thread states from `address` on, toward the older or the newer ones. */
static bool list_threads(lister *walk, size_t interpreter, uint64_t address, bool toward_newer,
                         pyu_error *error) {
    const pyu_layout *layout = walk->objects->layout;
    pyu_thread_list *list = walk->list;
    const char *what = "the thread state";
    while (address && !(toward_newer && was_seen(walk, address))) {
        uint8_t copy[PYU_MAX_EXTENT];
        if (list->threads.count >= MAX_THREADS)
            return PYU_FAIL(error, PYU_LIMIT, address, "there are more than %d threads, the limit",
                            MAX_THREADS);
        if (!pyu_read(&walk->objects->reader, address, copy, (size_t)layout->thread_extent, what,
                      error))
            return false;
        pyu_listed_thread thread = {pyu_parse_thread_state(layout, address, copy), interpreter};
        if (thread.state.interpreter != list->interpreters.items[interpreter].address)
            return pyu_fail_corrupt(error, what, address, "does not belong to its interpreter");
        if (!visit(walk, address, what, error))
            return false;
        if (!PYU_PUSH(list->threads, thread))
            return PYU_FAIL_MEMORY(error);
        address = toward_newer ? thread.state.previous : thread.state.next;
    }
    return true;
}

/* Beyond a break in the list, threads can still be reached from its other end. */
static bool list_beyond_break(lister *walk, size_t index, pyu_error *error) {
    const pyu_interpreter *interpreter = &walk->list->interpreters.items[index];
    uint64_t oldest = 0;
    if (!pyu_read_field(walk->objects, interpreter->address,
                        walk->objects->layout->interp_main_thread, &oldest, "the interpreter",
                        error))
        return !pyu_error_is_fatal(error);
    return list_threads(walk, index, oldest ? oldest : interpreter->gil.last_holder, true, error) ||
           !pyu_error_is_fatal(error);
}

static bool read_gil(lister *walk, pyu_interpreter *interpreter, pyu_error *error) {
    const pyu_layout *layout = walk->objects->layout;
    uint64_t address = walk->runtime + (uint64_t)layout->runtime_gil;
    uint8_t copy[PYU_MAX_EXTENT];
    if ((!pyu_has(layout->runtime_gil) &&
         !pyu_read_field(walk->objects, interpreter->address, layout->interp_gil, &address,
                         "the GIL", error)) ||
        !pyu_read(&walk->objects->reader, address, copy, (size_t)layout->gil_extent, "the GIL",
                  error))
        return !pyu_error_is_fatal(error);
    interpreter->gil_address = address;
    interpreter->gil = pyu_parse_gil(layout, copy);
    return true;
}

static bool read_gc(lister *walk, pyu_interpreter *interpreter, pyu_error *error) {
    const pyu_layout *layout = walk->objects->layout;
    uint8_t copy[PYU_MAX_EXTENT];
    interpreter->gc_address = pyu_has(layout->runtime_gc)
                                  ? walk->runtime + (uint64_t)layout->runtime_gc
                                  : interpreter->address + (uint64_t)layout->interp_gc;
    if (!pyu_read(&walk->objects->reader, interpreter->gc_address, copy, (size_t)layout->gc_extent,
                  "the collector", error))
        return !pyu_error_is_fatal(error);
    interpreter->gc = pyu_parse_gc(layout, copy);
    return true;
}

static bool list_interpreters(lister *walk, uint64_t address, pyu_error *error) {
    pyu_object_reader *objects = walk->objects;
    const pyu_layout *layout = objects->layout;
    pyu_thread_list *list = walk->list;
    const char *what = "the interpreter";
    while (address) {
        pyu_interpreter interpreter = {.address = address};
        uint64_t id = 0;
        if (list->interpreters.count >= MAX_INTERPRETERS)
            return PYU_FAIL(error, PYU_LIMIT, address,
                            "there are more than %d interpreters, the limit", MAX_INTERPRETERS);
        if (!visit(walk, address, what, error) ||
            !pyu_read_field(objects, address, layout->interp_id, &id, what, error) ||
            !pyu_read_field(objects, address, layout->interp_threads, &interpreter.first_thread,
                            what, error) ||
            !pyu_read_field(objects, address, layout->interp_next, &address, what, error) ||
            !read_gil(walk, &interpreter, error) || !read_gc(walk, &interpreter, error))
            return false;
        interpreter.id = (int64_t)id;
        if (!PYU_PUSH(list->interpreters, interpreter))
            return PYU_FAIL_MEMORY(error);
    }
    return true;
}

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int by_id(const void *left, const void *right) {
    return compare((uint64_t)((const pyu_interpreter *)left)->id,
                   (uint64_t)((const pyu_interpreter *)right)->id);
}

static int by_age(const void *left, const void *right) {
    const pyu_listed_thread *a = left;
    const pyu_listed_thread *b = right;
    return a->interpreter == b->interpreter ? compare(a->state.serial, b->state.serial)
                                            : compare(a->interpreter, b->interpreter);
}

static bool list_all(lister *walk, pyu_error *error) {
    pyu_object_reader *objects = walk->objects;
    const pyu_layout *layout = objects->layout;
    pyu_thread_list *list = walk->list;
    const char *what = "the runtime";
    uint64_t main = 0;
    if (!pyu_read_field(objects, walk->runtime, layout->runtime_interpreters,
                        &list->first_interpreter, what, error) ||
        !pyu_read_field(objects, walk->runtime, layout->runtime_main_interpreter, &main, what,
                        error) ||
        !pyu_read_field(objects, walk->runtime, layout->runtime_main_thread, &list->main_pthread,
                        what, error))
        return note_problem(list, error);
    if ((!list_interpreters(walk, list->first_interpreter, error) && !note_problem(list, error)) ||
        (!was_seen(walk, main) && !list_interpreters(walk, main, error) &&
         !note_problem(list, error)))
        return false;
    if (list->interpreters.count > 1)
        qsort(list->interpreters.items, list->interpreters.count, sizeof(pyu_interpreter), by_id);
    for (size_t i = 0; i < list->interpreters.count; i++) {
        list->interpreters.items[i].shares_gc =
            pyu_has(layout->runtime_gc) && list->interpreters.count > 1;
        if (!list_threads(walk, i, list->interpreters.items[i].first_thread, false, error) &&
            !(note_problem(list, error) && list_beyond_break(walk, i, error)))
            return false;
    }
    if (list->threads.count > 1)
        qsort(list->threads.items, list->threads.count, sizeof(pyu_listed_thread), by_age);
    return true;
}

bool pyu_thread_list_read(pyu_object_reader *objects, uint64_t runtime, pyu_thread_list *list,
                          pyu_error *error) {
    list->interpreters.count = list->threads.count = 0;
    list->problem.status = PYU_OK;
    lister walk = {.objects = objects, .runtime = runtime, .list = list};
    bool ok = list_all(&walk, error);
    pyu_map_clear(&walk.seen);
    return ok;
}

void pyu_thread_list_free(pyu_thread_list *list) {
    free(list->interpreters.items);
    free(list->threads.items);
}
