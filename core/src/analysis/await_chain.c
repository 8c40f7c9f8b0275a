/* A suspended task's frames: its coroutine, what that awaits, and so on down to a future. */
#include "analysis/task_access.h"
#include "base/cycle.h"

enum { MAX_WRAPPERS = 3, MAX_WRAPPER_WORDS = 5, RESUME_AFTER_DELEGATING = 2 };

static const char COROUTINE[] = "the coroutine";

/* Generators of all three kinds end in a frame. A core may lack the names of their types. */
static bool is_generator_type(const pyu_layout *layout, const pyu_type *type) {
    return !(type->flags & PYU_TYPE_HEAP) && type->item_size == 8 &&
           type->basic_size >= layout->generator_frame &&
           type->basic_size <= layout->generator_frame + layout->frame_locals + 8;
}

/* A compiled coroutine or a plain iterator is a sound object, which damaged memory is not. */
static bool fail_without_frame(pyu_object_reader *objects, uint64_t awaited, pyu_error *error) {
    pyu_type type;
    pyu_type metatype;
    if (!pyu_read_type_of(objects, awaited, &type, error) ||
        !pyu_read_type_of(objects, type.address, &metatype, error))
        return false;
    return PYU_FAIL(
        error, metatype.flags & PYU_TYPE_CLASS ? PYU_UNSUPPORTED : PYU_CORRUPT, awaited,
        "the awaited object at 0x%" PRIx64 " is neither a Python coroutine nor a future", awaited);
}

/* Leaves a generator in `*object`, or 0 at a future. The iterators of futures, of coroutines and
 * of asynchronous generators all hold what they wrap in their first word. */
static bool unwrap(pyu_task_graph *graph, uint64_t *object, pyu_error *error) {
    pyu_object_reader *objects = graph->objects;
    const pyu_layout *layout = objects->layout;
    uint64_t awaited = *object;
    bool in_heap_type = false;
    for (int i = 0; i <= MAX_WRAPPERS && pyu_is_pointer(*object); i++) {
        pyu_type type;
        bool is_future = false;
        if (!pyu_read_type_of(objects, *object, &type, error)) {
            if (i == 0 || pyu_error_is_fatal(error))
                return false;
            break; /* that was no wrapper, and its first word is no object */
        }
        if (is_generator_type(layout, &type) && !in_heap_type)
            return true;
        if (!pyu_task_is_a(graph, *object, graph->classes.future, &is_future, error))
            return false;
        if (is_future) {
            *object = 0;
            return true;
        }
        int64_t words = (type.basic_size - layout->aio_header) / 8;
        if (in_heap_type || type.item_size || words < 1 || words > MAX_WRAPPER_WORDS)
            break;
        in_heap_type = (type.flags & PYU_TYPE_HEAP) != 0;
        if (!pyu_task_word(graph, *object, layout->aio_header, object, COROUTINE, error))
            return false;
    }
    return fail_without_frame(objects, awaited, error);
}

/* Leaves 0 unless the frame is suspended in `await` or `yield from`. */
static bool find_awaited(pyu_task_graph *graph, const pyu_raw_frame *frame, int8_t state,
                         uint32_t frame_size, uint64_t *awaited, pyu_error *error) {
    pyu_object_reader *objects = graph->objects;
    const pyu_layout *layout = objects->layout;
    *awaited = 0;
    if (state < layout->aio_delegating_state)
        return true;
    if (layout->instruction_lags) { /* the state does not tell, but the next instruction does */
        uint8_t resume[2];
        if (!pyu_read(&objects->reader, frame->instruction + 2, resume, sizeof resume,
                      "the bytecode", error))
            return false;
        if (resume[1] < RESUME_AFTER_DELEGATING)
            return true;
    }
    uint64_t slots = frame->address + (uint64_t)layout->frame_locals;
    uint64_t top = 0;
    bool has_depth = pyu_has(layout->frame_stack_depth);
    if (!pyu_task_word(graph, frame->address,
                       has_depth ? layout->frame_stack_depth : layout->aio_stack_pointer, &top,
                       COROUTINE, error))
        return false;
    if (has_depth)
        top = slots + 8 * (uint64_t)(uint32_t)top;
    uint64_t slot = top - 8 * (uint64_t)layout->aio_awaited_depth;
    if (slot < slots || top > frame->address + frame_size)
        return pyu_fail_corrupt(error, "the frame", frame->address, "has an impossible stack");
    if (!pyu_task_word(graph, slot, 0, awaited, COROUTINE, error))
        return false;
    *awaited &= ~(uint64_t)layout->ref_tag_mask;
    return *awaited || pyu_fail_corrupt(error, "the frame", frame->address, "awaits nothing");
}

/* Replaces the generator by what it awaits, or by 0 where the chain ends. */
static bool take_generator(pyu_task_graph *graph, pyu_task_node *task, uint64_t *object,
                           pyu_error *error) {
    pyu_object_reader *objects = graph->objects;
    const pyu_layout *layout = objects->layout;
    uint64_t generator = *object;
    uint64_t address = generator + (uint64_t)layout->generator_frame;
    int8_t state = 0;
    uint8_t copy[PYU_MAX_EXTENT];
    *object = 0;
    if (!pyu_read(&objects->reader, generator + (uint64_t)layout->generator_state, &state, 1,
                  COROUTINE, error))
        return false;
    if (state >= layout->generator_running_state) {
        if (task->frame_count)
            return pyu_fail_corrupt(error, COROUTINE, generator, "is awaited, but not suspended");
        task->running_frame = state == layout->generator_running_state ? address : 0;
        return true;
    }
    if (!pyu_read(&objects->reader, address, copy, (size_t)layout->frame_extent, COROUTINE, error))
        return false;
    pyu_raw_frame frame = pyu_parse_frame(layout, address, copy);
    if (frame.owner != PYU_OWNER_GENERATOR)
        return pyu_fail_corrupt(error, "the frame", address, "has the wrong owner");
    const pyu_code_position *position =
        pyu_code_cache_lookup(graph->codes, frame.code, frame.instruction, frame.tlbc_index, error);
    if (!position)
        return false;
    if (!pyu_push_frame(&graph->frames, &frame, position))
        return PYU_FAIL_MEMORY(error);
    task->frame_count++;
    return find_awaited(graph, &frame, state, position->frame_size, object, error);
}

bool pyu_read_await_chain(pyu_task_graph *graph, pyu_task_node *task, uint64_t coroutine,
                          pyu_error *error) {
    uint64_t object = coroutine;
    pyu_cycle_finder finder = {0};
    task->first_frame = (uint32_t)graph->frames.frames.count;
    if (!object)
        return pyu_fail_corrupt(error, "the task", task->address, "has no coroutine");
    while (object) {
        if (!unwrap(graph, &object, error))
            return false;
        if (!object)
            break;
        if (pyu_closes_cycle(&finder, object))
            return pyu_fail_corrupt(error, COROUTINE, object, "is part of a cycle");
        if (graph->frames.frames.count >= PYU_MAX_TASK_FRAMES)
            return PYU_FAIL(error, PYU_LIMIT, object, "the tasks have more than %d frames in all",
                            PYU_MAX_TASK_FRAMES);
        if (!take_generator(graph, task, &object, error))
            return false;
    }
    return true;
}
