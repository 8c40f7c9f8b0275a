/* A suspended task's frames: its coroutine, what that awaits, and so on down to a future. */
#include "analysis/task_access.h"
#include "base/cycle.h"

enum { MAX_WRAPPERS = 3, MAX_WRAPPER_WORDS = 5, RESUME_AFTER_DELEGATING = 2 };
enum { MAX_EXTRA_GENERATOR_SIZE = 24 }; /* an asynchronous one's */

static const char COROUTINE[] = "the coroutine";

/* A core may lack the names of the types. From 3.11, generators of all three kinds end in a frame.
 * Before, they begin with the address of one that points back, or with 0 once they have finished.
 */
bool pyu_task_is_generator(pyu_task_graph *graph, uint64_t object, const pyu_type *type, bool *is,
                           pyu_error *error) {
    const pyu_layout *layout = graph->layout;
    int64_t size = type->basic_size;
    uint64_t frame = 0, owner = 0;
    *is = !(type->flags & PYU_TYPE_HEAP);
    if (pyu_has(layout->generator_frame)) {
        *is &= type->item_size == 8 && size >= layout->generator_frame &&
               size <= layout->generator_frame + layout->frame_locals + 8;
        return true;
    }
    *is &= !type->item_size && size >= layout->aio_generator_size &&
           size <= layout->aio_generator_size + MAX_EXTRA_GENERATOR_SIZE;
    if (!*is)
        return true;
    bool ok =
        pyu_task_word(graph, object, layout->aio_header, &frame, COROUTINE, error) &&
        (!frame || pyu_task_word(graph, frame, layout->frame_generator, &owner, COROUTINE, error));
    *is = ok && (!frame || owner == object);
    return ok || !pyu_error_is_fatal(error);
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
        bool is_future = false, is_found = false;
        if (!pyu_read_type_of(objects, *object, &type, error)) {
            if (i == 0 || pyu_error_is_fatal(error))
                return false;
            break; /* that was no wrapper, and its first word is no object */
        }
        if (!pyu_task_is_generator(graph, *object, &type, &is_found, error))
            return false;
        if (is_found && !in_heap_type)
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

bool pyu_locate_generator_frame(pyu_task_graph *graph, uint64_t generator,
                                pyu_generator_frame *found, pyu_error *error) {
    const pyu_layout *layout = graph->layout;
    pyu_memory_reader *reader = &graph->objects->reader;
    uint64_t address = generator + (uint64_t)layout->generator_frame;
    bool has_state = pyu_has(layout->generator_state);
    uint8_t copy[PYU_MAX_EXTENT];
    *found = (pyu_generator_frame){0};
    if (has_state
            ? !pyu_read(reader, generator + (uint64_t)layout->generator_state, &found->state, 1,
                        COROUTINE, error)
            : !pyu_task_word(graph, generator, layout->aio_header, &address, COROUTINE, error))
        return false;
    if (has_state && found->state >= layout->generator_running_state) {
        found->is_running = found->state == layout->generator_running_state;
        found->frame.address = found->is_running ? address : 0;
        return true;
    }
    if (!address)
        return true;
    if (!pyu_read(reader, address, copy, (size_t)layout->frame_extent, COROUTINE, error))
        return false;
    found->frame = pyu_parse_frame(layout, address, copy);
    found->is_running = !has_state && found->frame.executing;
    return (has_state ? found->frame.owner == PYU_OWNER_GENERATOR
                      : pyu_load_word(copy, layout->frame_generator) == generator) ||
           pyu_fail_corrupt(error, "the frame", address, "has the wrong owner");
}

/* Whether a suspended frame is in `await` or `yield from`. Before 3.13 only its next instruction
 * tells. */
static bool is_delegating(pyu_task_graph *graph, const pyu_generator_frame *found,
                          const pyu_code_position *position, bool *is, pyu_error *error) {
    const pyu_layout *layout = graph->layout;
    uint64_t next = found->frame.instruction + 2;
    uint8_t word[2];
    bool has_opcode = pyu_has(layout->aio_delegating_opcode);
    if (has_opcode) {
        const pyu_code *code = &graph->codes->slots.items[position->slot].code;
        *is = position->unit >= 0 && (uint32_t)position->unit + 1 < code->units;
        if (*is && !pyu_code_bytecode(graph->objects, code, 0, &next, error))
            return false;
        next += 2 * (uint64_t)(position->unit + 1);
    } else {
        *is = found->state >= layout->aio_delegating_state;
    }
    if (!*is || !(has_opcode || layout->instruction_lags))
        return true;
    if (!pyu_read(&graph->objects->reader, next, word, sizeof word, "the bytecode", error))
        return false;
    *is =
        has_opcode ? word[0] == layout->aio_delegating_opcode : word[1] >= RESUME_AFTER_DELEGATING;
    return true;
}

/* The object is at the top of the frame's value stack. */
static bool read_awaited(pyu_task_graph *graph, uint64_t frame, const pyu_code_position *position,
                         uint64_t *awaited, pyu_error *error) {
    const pyu_layout *layout = graph->layout;
    uint64_t slots = frame + (uint64_t)layout->frame_locals;
    uint64_t end = frame + position->frame_size;
    uint64_t top = 0;
    if (pyu_has(layout->frame_values)) {
        uint64_t code = graph->codes->slots.items[position->slot].code.address, size = 0;
        if (!pyu_task_word(graph, frame, layout->frame_values, &slots, COROUTINE, error) ||
            !pyu_task_word(graph, code, layout->code_stack_size, &size, COROUTINE, error))
            return false;
        end = slots + 8 * (uint64_t)(uint32_t)size;
    }
    int32_t depth =
        pyu_has(layout->frame_stack_depth) ? layout->frame_stack_depth : layout->aio_stack_depth;
    if (!pyu_task_word(graph, frame, pyu_has(depth) ? depth : layout->aio_stack_pointer, &top,
                       COROUTINE, error))
        return false;
    if (pyu_has(depth))
        top = slots + 8 * (uint64_t)(uint32_t)top;
    uint64_t slot = top - 8 * (uint64_t)layout->aio_awaited_depth;
    if (slot < slots || slot > top || top > end)
        return pyu_fail_corrupt(error, "the frame", frame, "has an impossible stack");
    if (!pyu_task_word(graph, slot, 0, awaited, COROUTINE, error))
        return false;
    *awaited &= ~(uint64_t)layout->ref_tag_mask;
    return *awaited || pyu_fail_corrupt(error, "the frame", frame, "awaits nothing");
}

/* Replaces the generator by what it awaits, or by 0 where the chain ends. */
static bool take_generator(pyu_task_graph *graph, pyu_task_node *task, uint64_t *object,
                           pyu_error *error) {
    uint64_t generator = *object;
    pyu_generator_frame found;
    const pyu_raw_frame *frame = &found.frame;
    bool delegates = false;
    *object = 0;
    if (!pyu_locate_generator_frame(graph, generator, &found, error))
        return false;
    if (found.is_running || !frame->address) {
        /* Before 3.10, throw() runs the innermost frame while the others look suspended. */
        if (task->frame_count && !(found.is_running && graph->layout->lasti_scale == 1))
            return pyu_fail_corrupt(error, COROUTINE, generator, "is awaited, but not suspended");
        task->running_frame = frame->address;
        return true;
    }
    const pyu_code_position *position = pyu_code_cache_lookup(
        graph->codes, frame->code, frame->instruction, frame->tlbc_index, error);
    if (!position)
        return false;
    if (!pyu_push_frame(&graph->frames, frame, position))
        return PYU_FAIL_MEMORY(error);
    task->frame_count++;
    return is_delegating(graph, &found, position, &delegates, error) &&
           (!delegates || read_awaited(graph, frame->address, position, object, error));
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
