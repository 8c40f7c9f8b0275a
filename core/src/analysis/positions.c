/* Where frames are in their bytecode. It runs at each hit of a trap, so it reads little. */
#include "base/cycle.h"
#include "discovery/runtime.h"
#include "unwind/walker.h"

static bool read_position(pyu_walker *walker, const pyu_raw_frame *frame, pyu_position *position,
                          pyu_error *error) {
    const pyu_layout *layout = walker->layout;
    bool has_index = pyu_has(layout->frame_lasti);
    *position = (pyu_position){
        .frame = frame->address,
        .code = frame->code,
        .field = frame->address +
                 (uint64_t)(has_index ? layout->frame_lasti : layout->frame_instruction),
        .field_size = has_index ? sizeof(int32_t) : sizeof(uint64_t),
        .fused_unit = -1,
        .thread = PYU_NONE,
    };
    const pyu_code code = {.address = frame->code};
    if (!pyu_code_bytecode(walker->objects, &code, frame->tlbc_index, &position->start, error))
        return false;
    int64_t offset = has_index ? (int64_t)(int32_t)frame->instruction * layout->lasti_scale
                               : (int64_t)(frame->instruction - position->start);
    if (offset < -2 || offset > INT32_MAX)
        return pyu_fail_corrupt(error, "the frame", frame->address, "is outside its code");
    position->unit = offset < 0 ? -1 : (int32_t)(offset / 2);
    uint8_t opcode = 0;
    if (has_index || offset < 0)
        return true;
    if (!pyu_read_part(walker->objects, frame->instruction, &opcode, 1, error))
        return false;
    if (layout->opcode_flows[opcode] == PYU_FLOW_FUSED && position->unit < INT32_MAX / 2)
        position->fused_unit = position->unit + 1 + (layout->opcode_caches[opcode] - '0');
    return true;
}

bool pyu_position_read(const pyu_runtime *runtime, uint64_t frame, pyu_position *position,
                       pyu_error *error) {
    pyu_object_reader objects = pyu_object_reader_open(&runtime->target, &runtime->layout);
    pyu_memory_reader_restart(&objects.reader, false);
    pyu_walker walker = pyu_walker_open(&objects, NULL, NULL, false);
    pyu_raw_frame raw;
    bool ok = pyu_fetch_frame(&walker, frame, &raw, error) &&
              read_position(&walker, &raw, position, error);
    pyu_object_reader_free(&objects);
    return ok;
}

typedef struct search {
    pyu_walker walker;
    uint64_t code;
    pyu_position *positions;
    size_t capacity, count;
} search;

static bool search_thread(search *self, const pyu_thread_state *thread, uint32_t index,
                          pyu_error *error) {
    uint64_t address = 0;
    pyu_raw_frame frame;
    if (!pyu_fetch_current_frame(&self->walker, thread, &address, error))
        return false;
    for (pyu_cycle_finder finder = {0}; address && address != thread->base_frame;
         address = self->code ? frame.previous : 0) {
        if (pyu_closes_cycle(&finder, address) || finder.steps > 4 * (size_t)PYU_MAX_FRAMES)
            return pyu_fail_corrupt(error, "the frame", address, "is part of a cycle");
        if (!pyu_fetch_frame(&self->walker, address, &frame, error))
            return false;
        if (pyu_is_entry_frame(self->walker.layout, &frame) ||
            (self->code && frame.code != self->code))
            continue;
        pyu_position position;
        if (!read_position(&self->walker, &frame, &position, error))
            return false;
        position.thread = index;
        position.tid = thread->tid;
        if (self->count++ < self->capacity)
            self->positions[self->count - 1] = position;
    }
    return true;
}

static bool may_run(const pyu_layout *layout, const pyu_thread_list *list,
                    const pyu_listed_thread *thread) {
    const pyu_interpreter *interpreter = &list->interpreters.items[thread->interpreter];
    if (layout->free_threaded)
        return thread->state.is_attached;
    /* To 3.8 the GIL may not exist yet. */
    return !interpreter->gil_address || !interpreter->gil.locked ||
           interpreter->gil.last_holder == thread->state.address ||
           (list->interpreters.count > 1 && !pyu_has(layout->interp_gil));
}

bool pyu_positions_find(const pyu_runtime *runtime, uint64_t code, pyu_position *positions,
                        size_t capacity, size_t *count, pyu_error *error) {
    pyu_object_reader objects = pyu_object_reader_open(&runtime->target, &runtime->layout);
    pyu_memory_reader_restart(&objects.reader, code != 0);
    search self = {pyu_walker_open(&objects, NULL, NULL, false), code, positions, capacity, 0};
    pyu_thread_list list = {0};
    bool ok = pyu_thread_list_read(&objects, runtime->info.address, &list, error);
    for (size_t i = 0; ok && i < list.threads.count; i++) {
        const pyu_listed_thread *thread = &list.threads.items[i];
        /* A thread that was stopped amid a call or a return has no sound chain. */
        if (code || may_run(&runtime->layout, &list, thread))
            ok = search_thread(&self, &thread->state, (uint32_t)i, error) ||
                 !pyu_error_is_fatal(error);
    }
    *count = self.count;
    pyu_thread_list_free(&list);
    pyu_object_reader_free(&objects);
    return ok;
}

/* The flag follows a run of pointers, and its place moves between patch releases. */
static bool has_jit(pyu_object_reader *objects, uint64_t interpreter, pyu_error *error) {
    enum { MOST_BEFORE = 32, MOST_AFTER = 256, POINTER_BITS = 48 };
    const pyu_layout *layout = objects->layout;
    uint64_t word = 0;
    if (!pyu_has(layout->jit_flag)) /* 3.13: an optimizer that is not the immortal, idle one */
        return pyu_read_member(objects, interpreter, layout->interp_optimizer, &word, error) &&
               word && pyu_read_member(objects, word, layout->object_references, &word, error) &&
               word < INT32_MAX;
    for (int32_t at = layout->jit_flag - MOST_BEFORE; at < layout->jit_flag + MOST_AFTER; at += 8)
        if (!pyu_read_member(objects, interpreter, at, &word, error) || word <= 1 ||
            word >> POINTER_BITS)
            break;
    return (uint8_t)word == 1;
}

bool pyu_runtime_has_jit(const pyu_runtime *runtime) {
    pyu_object_reader objects = pyu_object_reader_open(&runtime->target, &runtime->layout);
    pyu_error error;
    uint64_t interpreter = 0;
    bool found = pyu_read_member(&objects, runtime->info.address,
                                 runtime->layout.runtime_main_interpreter, &interpreter, &error) &&
                 has_jit(&objects, interpreter, &error);
    pyu_object_reader_free(&objects);
    return found;
}

static bool read_with_pending(void *context, uint64_t address, void *buffer, size_t size) {
    const pyu_pending_store *pending = context;
    if (!pending->memory.read(pending->memory.context, address, buffer, size))
        return false;
    for (size_t i = 0; i < pending->size; i++)
        if (pending->address + i - address < size)
            ((uint8_t *)buffer)[pending->address + i - address] =
                (uint8_t)(pending->value >> 8 * i);
    return true;
}

/* Many readers decode a frame, so the store is laid over the memory that they all read. */
void pyu_runtime_assume_position(pyu_runtime *runtime, const pyu_position *position) {
    pyu_pending_store *pending = &runtime->pending;
    if (pending->size)
        runtime->target.memory = pending->memory;
    pending->size = 0;
    if (!position)
        return;
    int32_t scale = runtime->layout.lasti_scale;
    uint64_t offset = 2 * (uint64_t)position->unit;
    *pending = (pyu_pending_store){
        .memory = runtime->target.memory,
        .address = position->field,
        .value = pyu_has(scale) ? offset / (uint64_t)scale : position->start + offset,
        .size = pyu_has(scale) ? sizeof(int32_t) : sizeof(uint64_t),
    };
    runtime->target.memory = (pyu_memory){.context = pending, .read = read_with_pending};
}
