#include "sampler/change_detector.h"

/* Each range of a vectored read costs as much as several kilobytes, so near words share one. */
enum { SHARED_RANGE = 4096 };

static void include(pyu_region *span, uint64_t address, size_t size) {
    if (address + size <= span->start + SHARED_RANGE && address + SHARED_RANGE >= span->end) {
        span->start = pyu_min(span->start, address);
        span->end = pyu_max(span->end, address + size);
    }
}

static const uint8_t *fetch(pyu_change_detector *detector, pyu_object_reader *objects,
                            pyu_region shared, uint64_t address, size_t size, pyu_error *error) {
    size_t available = 0;
    if (address < shared.start || address + size > shared.end)
        shared = (pyu_region){.start = address, .end = address + size};
    return pyu_read_plan_get(&detector->plan, &objects->reader, address, size, shared, &available,
                             "the interpreter", error);
}

/* Adds the field's value to `*sum`. */
static bool add_field(pyu_change_detector *detector, pyu_object_reader *objects, pyu_region shared,
                      uint64_t base, int32_t offset, uint64_t *sum, pyu_error *error) {
    if (!pyu_has(offset))
        return true;
    const uint8_t *copy = fetch(detector, objects, shared, base + (uint64_t)offset, 8, error);
    *sum += copy ? pyu_load_word(copy, 0) : 0;
    return copy != NULL;
}

static bool check_interpreter(pyu_change_detector *detector, pyu_object_reader *objects,
                              pyu_interpreter *interpreter, uint64_t *code_generation,
                              pyu_runtime_changes *changes, pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    uint64_t base = interpreter->address;
    uint64_t head = base + (uint64_t)layout->interp_threads;
    pyu_region shared = {.start = head, .end = head + 8};
    include(&shared, interpreter->gil_address, (size_t)layout->gil_extent);
    include(&shared, interpreter->gc_address, (size_t)layout->gc_extent);
    if (pyu_has(layout->interp_code_generation))
        include(&shared, base + (uint64_t)layout->interp_code_generation, 8);

    uint64_t first_thread = 0;
    uint64_t tlbc = changes->tlbc_generation;
    uint64_t id = 0;
    if (!add_field(detector, objects, shared, base, layout->interp_threads, &first_thread, error) ||
        !add_field(detector, objects, shared, base, layout->interp_code_generation, code_generation,
                   error) ||
        !add_field(detector, objects, shared, base, layout->interp_tlbc_generation, &tlbc, error) ||
        (interpreter->id &&
         !add_field(detector, objects, shared, base, layout->interp_id, &id, error)))
        return false;
    changes->tlbc_generation = (uint32_t)tlbc;
    changes->lists_changed |=
        first_thread != interpreter->first_thread || (int64_t)id != interpreter->id;

    const uint8_t *copy = fetch(detector, objects, shared, interpreter->gil_address,
                                (size_t)layout->gil_extent, error);
    if (!copy)
        return false;
    pyu_gil_state gil = pyu_parse_gil(layout, copy);
    changes->gil_moved |= gil.switches != interpreter->gil.switches ||
                          gil.last_holder != interpreter->gil.last_holder;
    interpreter->gil = gil;

    copy =
        fetch(detector, objects, shared, interpreter->gc_address, (size_t)layout->gc_extent, error);
    if (copy)
        interpreter->gc = pyu_parse_gc(layout, copy);
    return copy != NULL;
}

bool pyu_change_detector_check(pyu_change_detector *detector, pyu_object_reader *objects,
                               uint64_t runtime, pyu_thread_list *list,
                               pyu_runtime_changes *changes, pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    /* Entering an interpreter that shares the GIL changes none of the GIL's words. */
    pyu_runtime_changes found = {.gil_moved =
                                     layout->free_threaded || list->interpreters.count != 1};
    uint64_t first_interpreter = 0;
    uint64_t generation = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < list->interpreters.count; i++)
        ok = check_interpreter(detector, objects, &list->interpreters.items[i], &generation, &found,
                               error);
    ok = ok && add_field(detector, objects, (pyu_region){0}, runtime, layout->runtime_interpreters,
                         &first_interpreter, error);
    found.lists_changed |= !ok || first_interpreter != list->first_interpreter;
    changes->lists_changed |= found.lists_changed;
    changes->gil_moved |= found.gil_moved || found.lists_changed;
    changes->tlbc_generation = found.tlbc_generation;
    changes->code_may_be_freed |= changes->lists_changed ||
                                  generation != detector->code_generation ||
                                  !pyu_has(layout->interp_code_generation);
    detector->code_generation = generation;
    return ok || !pyu_error_is_fatal(error);
}
