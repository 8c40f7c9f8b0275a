#include "analysis/greenlet_search.h"

#include "discovery/runtime.h"
#include "target/heap_scan.h"

enum { MAX_HEAP_GIB = 64, MAX_CANDIDATES = 2 * PYU_MAX_TASKS, FILTER_SIZE = 1 << 13 };
enum { YOUNG_GENERATIONS = 2, MAX_YOUNG_OBJECTS = 50000, GC_HEADER = 16, GC_FLAGS = 3 };

/* What changes when objects leave the young generations. */
typedef struct collector_mark {
    uint64_t collections[YOUNG_GENERATIONS + 1];
    uint64_t last_old, last_frozen;
} collector_mark;

struct pyu_greenlet_search {
    pyu_addresses candidates;
    pyu_error problem;
    uint64_t class_sum;
    bool was_running, has_mark;
    collector_mark mark; /* from before the search */
};

typedef struct scanner {
    const pyu_greenlet_library *library;
    pyu_addresses *candidates;
    bool has_met_module;      /* or else Python's objects are not where the search looks */
    bool filter[FILTER_SIZE]; /* rules out nearly every word without a look into the map */
} scanner;

static size_t filter_slot(uint64_t word) {
    return (word >> 3 ^ word >> 20) % FILTER_SIZE;
}

static bool visit_words(void *context, uint64_t address, const uint64_t *words, size_t count,
                        pyu_error *error) {
    scanner *self = context;
    uint64_t first = address - (uint64_t)self->library->objects->layout->object_type;
    self->has_met_module |= self->library->module - address < count * sizeof *words;
    for (size_t i = 0; i < count; i++) {
        if (!self->filter[filter_slot(words[i])] ||
            pyu_map_get(&self->library->classes, words[i], 0) == PYU_NONE)
            continue;
        if (self->candidates->count >= MAX_CANDIDATES)
            return PYU_FAIL(error, PYU_LIMIT, 0, "over %d objects may be greenlets",
                            MAX_CANDIDATES);
        if (!PYU_PUSH(*self->candidates, first + i * sizeof *words))
            return PYU_FAIL_MEMORY(error);
    }
    return true;
}

static bool scan_heap(pyu_greenlet_library *library, const pyu_process *process, bool is_running,
                      pyu_addresses *candidates, pyu_error *error) {
    scanner self = {.library = library, .candidates = candidates};
    for (size_t i = 0; i < library->classes.capacity; i++) {
        if (library->classes.slots[i].value != PYU_NONE)
            self.filter[filter_slot(library->classes.slots[i].first)] = true;
    }
    pyu_heap_scan scan = {.visit = visit_words,
                          .context = &self,
                          .process = process,
                          .budget = (uint64_t)MAX_HEAP_GIB << 30,
                          .is_running = is_running};
    if (!pyu_scan_heap(&library->objects->reader, &scan, error))
        return false;
    if (scan.is_over_budget)
        return PYU_FAIL(error, PYU_LIMIT, 0, "the search for greenlets stops at %d GiB of memory",
                        MAX_HEAP_GIB);
    return self.has_met_module || PYU_FAIL(error, PYU_UNSUPPORTED, 0,
                                           "the search for greenlets did not find Python's heap");
}

static const pyu_interpreter *interpreter_of(const pyu_greenlet_library *library) {
    const pyu_interpreter *interpreter = library->list->interpreters.items;
    while (interpreter->address != library->interpreter)
        interpreter++;
    return interpreter;
}

static uint64_t generation_head(const pyu_greenlet_library *library, int32_t generation) {
    const pyu_layout *layout = library->objects->layout;
    return interpreter_of(library)->gc_address +
           (uint64_t)(layout->gc_generations + generation * layout->generation_stride);
}

static bool fail_outdated(pyu_error *error) {
    return PYU_FAIL(error, PYU_UNSUPPORTED, 0,
                    "the process ran on while its heap was searched, so the newest greenlets may "
                    "not be here");
}

/* The frozen generation and the counts of collections end just before the flag `collecting`. */
static bool read_mark(const pyu_greenlet_library *library, collector_mark *mark, pyu_error *error) {
    pyu_object_reader *objects = library->objects;
    const pyu_layout *layout = objects->layout;
    struct {
        uint64_t first_frozen, last_frozen, counters;
        struct {
            uint64_t collections, collected, uncollectable;
        } generations[YOUNG_GENERATIONS + 1];
    } tail;
    if (layout->free_threaded || !pyu_has(layout->gc_generations))
        return fail_outdated(error);
    uint64_t end = interpreter_of(library)->gc_address + (uint64_t)layout->gc_collecting;
    if (!pyu_read_part(objects, end - sizeof tail, &tail, sizeof tail, error))
        return false;
    mark->last_frozen = tail.last_frozen;
    for (size_t i = 0; i <= YOUNG_GENERATIONS; i++)
        mark->collections[i] = tail.generations[i].collections;
    return pyu_read_member(objects, generation_head(library, YOUNG_GENERATIONS), 8, &mark->last_old,
                           error);
}

/* A collection of the youngest generation moves its objects to the next, or in the releases of 3.14
 * that collect incrementally, perhaps to the last. */
static bool has_promoted(const collector_mark *before, const collector_mark *now) {
    return now->collections[1] != before->collections[1] ||
           now->collections[2] != before->collections[2] ||
           now->last_frozen != before->last_frozen ||
           (now->collections[0] != before->collections[0] && now->last_old != before->last_old);
}

static bool add_generation(pyu_greenlet_library *library, int32_t generation,
                           pyu_addresses *candidates, pyu_error *error) {
    pyu_object_reader *objects = library->objects;
    uint64_t head = generation_head(library, generation), links = head;
    for (size_t count = 0; count < MAX_YOUNG_OBJECTS; count++) {
        uint64_t type = 0;
        if (!pyu_read_member(objects, links, 0, &links, error))
            return false;
        links &= ~(uint64_t)GC_FLAGS;
        if (links == head)
            return true;
        if (!pyu_read_member(objects, links + GC_HEADER, objects->layout->object_type, &type,
                             error))
            return false;
        if (pyu_map_get(&library->classes, type, 0) != PYU_NONE &&
            !PYU_PUSH(*candidates, links + GC_HEADER))
            return PYU_FAIL_MEMORY(error);
    }
    return fail_outdated(error);
}

/* An object never moves, so a search of a running target misses only those that were made after it
 * began. They are all in the young generations, unless a collection has promoted them. */
static bool add_newcomers(pyu_greenlet_library *library, const pyu_greenlet_search *search,
                          pyu_addresses *candidates, pyu_error *error) {
    collector_mark now;
    if (!search->was_running)
        return true;
    if (!search->has_mark || search->class_sum != library->class_sum ||
        interpreter_of(library)->gc.collecting)
        return fail_outdated(error);
    if (!read_mark(library, &now, error))
        return false;
    if (has_promoted(&search->mark, &now))
        return fail_outdated(error);
    return add_generation(library, 0, candidates, error) &&
           (now.collections[0] == search->mark.collections[0] ||
            add_generation(library, 1, candidates, error));
}

static bool bring_up_to_date(pyu_greenlet_library *library, const pyu_greenlet_search *search,
                             pyu_addresses *candidates, pyu_error *error) {
    for (size_t i = 0; i < search->candidates.count; i++) {
        if (!PYU_PUSH(*candidates, search->candidates.items[i]))
            return PYU_FAIL_MEMORY(error);
    }
    if (!add_newcomers(library, search, candidates, error))
        return false;
    if (search->problem.status != PYU_OK)
        *error = search->problem;
    return search->problem.status == PYU_OK;
}

static int by_address(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

bool pyu_find_greenlet_candidates(pyu_greenlet_library *library, const pyu_greenlet_search *earlier,
                                  pyu_addresses *candidates, pyu_error *error) {
    bool ok = earlier ? bring_up_to_date(library, earlier, candidates, error)
                      : scan_heap(library, NULL, false, candidates, error);
    if (candidates->count)
        qsort(candidates->items, candidates->count, sizeof *candidates->items, by_address);
    return ok;
}

static bool run_search(pyu_greenlet_library *library, const pyu_process *process,
                       pyu_greenlet_search *search, pyu_error *error) {
    search->class_sum = library->class_sum;
    search->has_mark = read_mark(library, &search->mark, error);
    if (!search->has_mark && pyu_error_is_fatal(error))
        return false;
    if (!scan_heap(library, process, search->was_running, &search->candidates, error))
        search->problem = *error;
    return !pyu_error_is_fatal(&search->problem);
}

bool pyu_greenlet_search_take(const pyu_runtime *runtime, pyu_process *process, bool is_running,
                              pyu_greenlet_search **search, pyu_error *error) {
    pyu_greenlet_search *self = *search = calloc(1, sizeof *self);
    if (!self)
        return PYU_FAIL_MEMORY(error);
    self->was_running = is_running;
    pyu_target target = runtime->target;
    target.memory = *pyu_process_memory(process);
    pyu_object_reader objects = pyu_object_reader_open(&target, &runtime->layout);
    pyu_thread_list list = {0};
    pyu_greenlet_library library = {0};
    bool ok = pyu_thread_list_read(&objects, runtime->info.address, &list, error);
    if (ok && !pyu_greenlet_library_open(&objects, &list, &library, error))
        ok = !pyu_error_is_fatal(error); /* the reader of tasks meets it again, if it lasts */
    else if (ok && library.interpreter)
        ok = run_search(&library, process, self, error);
    pyu_greenlet_library_free(&library);
    pyu_thread_list_free(&list);
    pyu_object_reader_free(&objects);
    if (!ok) {
        pyu_greenlet_search_destroy(self);
        *search = NULL;
    }
    return ok;
}

bool pyu_greenlet_search_is_current(const pyu_runtime *runtime, const pyu_greenlet_search *search) {
    pyu_object_reader objects = pyu_object_reader_open(&runtime->target, &runtime->layout);
    pyu_thread_list list = {0};
    pyu_greenlet_library library = {0};
    pyu_addresses newcomers = {0};
    pyu_error error;
    /* Where greenlets cannot be read, another search would not help. */
    bool is_current = !pyu_thread_list_read(&objects, runtime->info.address, &list, &error) ||
                      !pyu_greenlet_library_open(&objects, &list, &library, &error) ||
                      !library.interpreter || add_newcomers(&library, search, &newcomers, &error);
    free(newcomers.items);
    pyu_greenlet_library_free(&library);
    pyu_thread_list_free(&list);
    pyu_object_reader_free(&objects);
    return is_current;
}

void pyu_greenlet_search_destroy(pyu_greenlet_search *search) {
    if (search)
        free(search->candidates.items);
    free(search);
}
