#include "unwind/garbage_collection.h"

/* With a GIL, two links precede each tracked object, and their low bits are flags. */
enum { GC_HEADER = 16, NEXT_LINK = 0, PREVIOUS_LINK = 8, LINK_FLAGS = 3 };
enum { LINK_FINALIZED = 1, LINK_COLLECTING = 2, GENERATIONS = 3 };
/* Without one, the flags are in ob_gc_bits. */
enum { BITS_FINALIZED = 2, BITS_UNREACHABLE = 4 };
enum { TYPE_HAS_GC = 1 << 14 };

/* A test that cannot be made is no evidence, so a word that cannot be read counts as 0. */
typedef struct evidence_search {
    pyu_object_reader *objects;
    pyu_error *error;
    bool failed; /* fatally */
} evidence_search;

static uint64_t word_at(evidence_search *search, uint64_t base, int32_t offset) {
    uint64_t word = 0;
    if (search->failed ||
        pyu_read_field(search->objects, base, offset, &word, "the collector", search->error))
        return word;
    search->failed = pyu_error_is_fatal(search->error);
    return 0;
}

/* While the collector looks for garbage it runs no finalizer, so it keeps the GIL. Only then are
 * objects in a generation flagged: it sets the flags from the first on, and clears them likewise.
 */
static bool is_marking(evidence_search *search, const pyu_interpreter *interpreter) {
    const pyu_layout *layout = search->objects->layout;
    if (layout->free_threaded || !pyu_has(layout->gc_generations))
        return false;
    for (int32_t i = 0; i < GENERATIONS; i++) {
        uint64_t head = interpreter->gc_address +
                        (uint64_t)(layout->gc_generations + i * layout->generation_stride);
        for (int32_t link = NEXT_LINK; link <= PREVIOUS_LINK; link += PREVIOUS_LINK) {
            uint64_t end = word_at(search, head, link) & ~(uint64_t)LINK_FLAGS;
            if (end && end != head && (word_at(search, end, PREVIOUS_LINK) & LINK_COLLECTING))
                return true;
        }
    }
    return false;
}

static bool is_finalizer(const pyu_catalog *catalog, const pyu_frame *frame) {
    static const char name[] = "__del__";
    const size_t size = sizeof name - 1;
    const uint64_t *bounds = &catalog->string_starts[catalog->locations[frame->location].function];
    return bounds[1] - bounds[0] >= size &&
           memcmp(catalog->text + bounds[1] - size, name, size) == 0;
}

/* Whether the collector has found the object unreachable, and has begun to finalize it. */
static bool is_garbage(evidence_search *search, uint64_t object) {
    const pyu_layout *layout = search->objects->layout;
    uint64_t type = word_at(search, object, layout->object_type);
    if (!(word_at(search, type, layout->type_flags) & TYPE_HAS_GC))
        return false;
    if (layout->free_threaded) {
        const uint64_t both = BITS_FINALIZED | BITS_UNREACHABLE;
        return (word_at(search, object, layout->object_gc_bits) & both) == both;
    }
    return (word_at(search, object - GC_HEADER, PREVIOUS_LINK) & LINK_FLAGS) ==
           (LINK_FINALIZED | LINK_COLLECTING);
}

static bool finalizes_garbage(evidence_search *search, const pyu_interner *interner,
                              const pyu_stack *stack) {
    const pyu_layout *layout = search->objects->layout;
    pyu_catalog catalog = pyu_interner_catalog(interner);
    for (size_t i = 0; i < stack->frames.count; i++) {
        const pyu_frame *frame = &stack->frames.items[i];
        if (!is_finalizer(&catalog, frame))
            continue;
        uint64_t self = word_at(search, frame->address, layout->frame_locals);
        if (is_garbage(search, self & ~(uint64_t)layout->ref_tag_mask))
            return true;
    }
    return false;
}

static bool has_evidence(evidence_search *search, const pyu_walker *walker,
                         const pyu_interpreter *interpreter, const pyu_thread_state *thread,
                         const pyu_stack *stack) {
    const pyu_layout *layout = search->objects->layout;
    const pyu_gil_state *gil = &interpreter->gil;
    if (!thread->next && !thread->previous && !interpreter->shares_gc)
        return true;
    if (thread->is_attached &&
        word_at(search, interpreter->address, layout->interp_world_stopper) == thread->address)
        return true;
    if (gil->enabled && gil->last_holder == thread->address) {
        bool kept_gil = interpreter->sole_runner.thread == thread->address &&
                        interpreter->sole_runner.switches == gil->switches;
        if (kept_gil || (gil->locked && is_marking(search, interpreter)))
            return true;
    }
    return finalizes_garbage(search, walker->interner, stack);
}

static pyu_collection find_recorded(uint64_t frame, const pyu_thread_state *thread,
                                    const pyu_stack *stack) {
    size_t depth = stack->frames.count;
    while (depth > 0 && stack->frames.items[depth - 1].address != frame)
        depth--;
    return (pyu_collection){depth > 0 || (frame && frame == thread->base_frame), depth};
}

bool pyu_find_collection(const pyu_walker *walker, pyu_interpreter *interpreter,
                         const pyu_thread_state *thread, const pyu_stack *stack,
                         pyu_collection *collection, pyu_error *error) {
    evidence_search search = {.objects = walker->objects, .error = error};
    *collection = (pyu_collection){0};
    if (interpreter->gc.collecting) {
        if (pyu_has(walker->layout->gc_frame))
            *collection = find_recorded(interpreter->gc.frame, thread, stack);
        else
            collection->depth = stack->frames.count;
        if (!collection->is_running)
            collection->is_running = has_evidence(&search, walker, interpreter, thread, stack);
        if (!collection->is_running)
            collection->depth = 0;
    }
    if (interpreter->gil.last_holder == thread->address &&
        (collection->is_running || !interpreter->gc.collecting)) {
        interpreter->sole_runner.thread = thread->address;
        interpreter->sole_runner.switches = interpreter->gil.switches;
    }
    return !search.failed;
}

bool pyu_intern_collection(pyu_interner *interner, uint32_t *location, pyu_error *error) {
    pyu_location marker = {.line = PYU_NO_LINE, .kind = PYU_FRAME_GC};
    return pyu_intern_string(interner, "<GC>", 4, &marker.function, error) &&
           pyu_intern_string(interner, "", 0, &marker.file, error) &&
           pyu_intern_location(interner, marker, location, error);
}
