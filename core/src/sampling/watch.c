#include "sampling/watch.h"

/* Each piece of a vectored read costs as much as several kilobytes, so near words share one. */
enum { SHARED_PIECE = 4096 };

static void include(pyu_region *span, uint64_t address, size_t size) {
    if (address + size <= span->start + SHARED_PIECE && address + SHARED_PIECE >= span->end) {
        span->start = pyu_min(span->start, address);
        span->end = pyu_max(span->end, address + size);
    }
}

static const uint8_t *fetch(pyu_watch *watch, pyu_heap *heap, pyu_region shared, uint64_t address,
                            size_t size, pyu_error *error) {
    size_t available = 0;
    if (address < shared.start || address + size > shared.end)
        shared = (pyu_region){.start = address, .end = address + size};
    return pyu_capture_get(&watch->capture, &heap->reader, address, size, shared, &available,
                           "the interpreter", error);
}

/* Adds the field's value to `*sum`. */
static bool add_field(pyu_watch *watch, pyu_heap *heap, pyu_region shared, uint64_t base,
                      int32_t offset, uint64_t *sum, pyu_error *error) {
    if (!pyu_has(offset))
        return true;
    const uint8_t *copy = fetch(watch, heap, shared, base + (uint64_t)offset, 8, error);
    *sum += copy ? pyu_load_word(copy, 0) : 0;
    return copy != NULL;
}

static bool check_interpreter(pyu_watch *watch, pyu_heap *heap, pyu_interpreter *interpreter,
                              uint64_t *code_generation, pyu_news *news, pyu_error *error) {
    const pyu_layout *layout = heap->layout;
    uint64_t base = interpreter->address;
    uint64_t head = base + (uint64_t)layout->interp_threads;
    pyu_region shared = {.start = head, .end = head + 8};
    include(&shared, interpreter->gil_address, (size_t)layout->gil_extent);
    include(&shared, interpreter->gc_address, (size_t)layout->gc_extent);
    if (pyu_has(layout->interp_code_generation))
        include(&shared, base + (uint64_t)layout->interp_code_generation, 8);

    uint64_t first_thread = 0;
    uint64_t tlbc = news->tlbc_generation;
    uint64_t id = 0;
    if (!add_field(watch, heap, shared, base, layout->interp_threads, &first_thread, error) ||
        !add_field(watch, heap, shared, base, layout->interp_code_generation, code_generation,
                   error) ||
        !add_field(watch, heap, shared, base, layout->interp_tlbc_generation, &tlbc, error) ||
        (interpreter->id && !add_field(watch, heap, shared, base, layout->interp_id, &id, error)))
        return false;
    news->tlbc_generation = (uint32_t)tlbc;
    news->lists_changed |=
        first_thread != interpreter->first_thread || (int64_t)id != interpreter->id;

    const uint8_t *copy =
        fetch(watch, heap, shared, interpreter->gil_address, (size_t)layout->gil_extent, error);
    if (!copy)
        return false;
    pyu_gil_state gil = pyu_parse_gil(layout, copy);
    news->gil_moved |= gil.switches != interpreter->gil.switches ||
                       gil.last_holder != interpreter->gil.last_holder;
    interpreter->gil = gil;

    copy = fetch(watch, heap, shared, interpreter->gc_address, (size_t)layout->gc_extent, error);
    if (copy)
        interpreter->gc = pyu_parse_gc(layout, copy);
    return copy != NULL;
}

bool pyu_watch_check(pyu_watch *watch, pyu_heap *heap, uint64_t runtime, pyu_thread_list *list,
                     pyu_news *news, pyu_error *error) {
    const pyu_layout *layout = heap->layout;
    /* Entering an interpreter that shares the GIL changes none of the GIL's words. */
    *news = (pyu_news){.gil_moved = layout->free_threaded || list->interpreters.count != 1};
    uint64_t first_interpreter = 0;
    uint64_t generation = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < list->interpreters.count; i++)
        ok = check_interpreter(watch, heap, &list->interpreters.items[i], &generation, news, error);
    ok = ok && add_field(watch, heap, (pyu_region){0}, runtime, layout->runtime_interpreters,
                         &first_interpreter, error);
    news->lists_changed |= !ok || first_interpreter != list->first_interpreter;
    news->gil_moved |= news->lists_changed;
    news->code_may_be_freed = news->lists_changed || generation != watch->code_generation ||
                              !pyu_has(layout->interp_code_generation);
    watch->code_generation = generation;
    return ok || !pyu_error_is_fatal(error);
}
