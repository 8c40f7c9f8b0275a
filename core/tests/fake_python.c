#include "fake_python.h"

#include "objects/object_reader.h"
#include "unwind/walker.h"

enum { HEAP_SIZE = 1 << 18, CHUNK_SIZE = 1 << 14, RECURSION_LIMIT = 1 << 20 };
/* Room for any small struct, and for the runtime of a version that does not publish its size. */
enum { ROOM = PYU_MAX_EXTENT, RUNTIME_ROOM = 4096, INTERPRETER_ROOM = 1 << 15 };

const fake_published fake_published_values[] = {
#define PYU_PUBLISHED(name, ...) {#name, offsetof(pyu_layout, name), {__VA_ARGS__}},
#include "layout/tables.inc"
};
const size_t fake_published_count = PYU_COUNT_OF(fake_published_values);

uint64_t fake_allocate(fake_python *py, uint64_t size) {
    size = (size + 15) / 16 * 16;
    if (fake_mapping_at(&py->memory, py->heap_next) == NULL ||
        fake_mapping_at(&py->memory, py->heap_next) !=
            fake_mapping_at(&py->memory, py->heap_next + size))
        py->heap_next = fake_map(&py->memory, size + HEAP_SIZE);
    py->heap_next += size;
    return py->heap_next - size;
}

static uint64_t new_object(fake_python *py, uint64_t type, uint64_t extra) {
    uint64_t object = fake_allocate(py, ROOM + extra);
    FAKE_SET(py, object, object_references, 1);
    FAKE_SET(py, object, object_type, type);
    return object;
}

static uint64_t new_type(fake_python *py, uint64_t flags, uint64_t item_size) {
    uint64_t type = new_object(py, 0, 0);
    FAKE_SET(py, type, type_flags, flags);
    FAKE_SET(py, type, type_basic_size, ROOM);
    FAKE_SET(py, type, type_item_size, item_size);
    return type;
}

uint64_t fake_str(fake_python *py, const void *characters, size_t length, uint32_t width,
                  bool compact) {
    const pyu_layout *layout = &py->layout;
    bool ascii = width == 1;
    for (size_t i = 0; i < length; i++)
        ascii = ascii && ((const uint8_t *)characters)[i] < 0x80;
    uint64_t str = new_object(py, py->str_type, length * width);
    uint64_t data = str + (uint64_t)(ascii ? layout->str_ascii_data : layout->str_data);
    if (!compact) {
        data = fake_allocate(py, (length + 1) * width);
        FAKE_SET(py, str, str_data, data);
    }
    uint32_t state = width << layout->str_kind_shift |
                     (uint32_t)compact << layout->str_compact_shift |
                     (uint32_t)ascii << layout->str_ascii_shift;
    FAKE_SET(py, str, str_length, length);
    FAKE_SET_SIZED(py, str, str_state, state, 4);
    fake_write(&py->memory, data, characters, length * width);
    return str;
}

uint64_t fake_ascii(fake_python *py, const char *text) {
    return fake_str(py, text, strlen(text), 1, true);
}

uint64_t fake_bytes(fake_python *py, const void *data, size_t size) {
    uint64_t bytes = new_object(py, py->bytes_type, size);
    FAKE_SET(py, bytes, var_length, size);
    fake_write(&py->memory, bytes + (uint64_t)py->layout.bytes_data, data, size);
    return bytes;
}

static uint64_t new_line_table(fake_python *py) {
    enum { ONE_UNIT_WITHOUT_COLUMNS = 0x80 | 13 << 3, MORE = 0x40 };
    uint8_t table[3 * FAKE_CODE_UNITS];
    size_t size = 0;
    for (int unit = 0; unit < FAKE_CODE_UNITS; unit++) {
        uint8_t step = unit || py->layout.line_format == PYU_LINES_LNOTAB ? FAKE_LINE_STEP : 0;
        if (py->layout.line_format == PYU_LINES_LOCATIONS) {
            table[size++] = ONE_UNIT_WITHOUT_COLUMNS;
            table[size++] = (uint8_t)(MORE | 2 * step % MORE);
            table[size++] = (uint8_t)(2 * step / MORE);
        } else {
            table[size++] = 2;
            table[size++] = step;
        }
    }
    return fake_bytes(py, table, size);
}

/* One that, repeated with its caches, fills exactly this many units; else 0. */
static uint8_t opcode_for(const pyu_layout *layout, char kind, int units) {
    for (int opcode = 0; layout->opcode_kinds && opcode <= UINT8_MAX; opcode++) {
        int length = layout->instruction_lags ? 1 + layout->opcode_caches[opcode] - '0' : 1;
        if (layout->opcode_kinds[opcode] == kind && (!units || units % length == 0))
            return (uint8_t)opcode;
    }
    return 0;
}

uint64_t fake_code(fake_python *py, const char *name, int32_t first_line, uint32_t slots) {
    uint16_t bytecode[FAKE_CODE_UNITS] = {
        [FAKE_PLAIN_UNIT] = opcode_for(&py->layout, PYU_OPCODE_PLAIN, 1),
        [FAKE_RETURN_UNIT] = opcode_for(&py->layout, PYU_OPCODE_RETURN, 1),
        [FAKE_RESUME_UNIT] = opcode_for(&py->layout, PYU_OPCODE_RESUME, 0),
    };
    for (int unit = 0; unit < FAKE_PLAIN_UNIT; unit++)
        bytecode[unit] = opcode_for(&py->layout, PYU_OPCODE_CALL, FAKE_PLAIN_UNIT);
    uint64_t code = new_object(py, py->code_type, sizeof bytecode);
    if (pyu_has(py->layout.code_bytes))
        FAKE_SET(py, code, code_bytes, fake_bytes(py, bytecode, sizeof bytecode));
    else
        FAKE_SET(py, code, var_length, FAKE_CODE_UNITS);
    if (pyu_has(py->layout.code_bytecode))
        fake_write(&py->memory, code + (uint64_t)py->layout.code_bytecode, bytecode,
                   sizeof bytecode);
    FAKE_SET(py, code, code_name, fake_ascii(py, name));
    FAKE_SET(py, code, code_file, fake_ascii(py, "app.py"));
    FAKE_SET(py, code, code_lines, new_line_table(py));
    FAKE_SET_SIZED(py, code, code_first_line, first_line, 4);
    FAKE_SET_SIZED(py, code, code_stack_size, slots, 4);
    FAKE_SET_SIZED(py, code, code_serial, ++py->serial, 4);
    return code;
}

static uint64_t new_dict_of_one(fake_python *py, const char *key, uint64_t value) {
    enum { LOG2_SLOTS = 3, SLOTS = 1 << LOG2_SLOTS };
    uint64_t keys = fake_allocate(py, ROOM);
    const uint64_t entry[] = {0, fake_ascii(py, key), value};
    FAKE_SET(py, keys, keys_table_size, SLOTS);
    FAKE_SET_SIZED(py, keys, keys_log2_index_bytes, LOG2_SLOTS, 1);
    FAKE_SET(py, keys, keys_count, 1);
    fake_write(&py->memory, keys + (uint64_t)py->layout.keys_indices + SLOTS, entry, sizeof entry);
    uint64_t dict = new_object(py, py->dict_type, 0);
    FAKE_SET(py, dict, dict_keys, keys);
    return dict;
}

void fake_set_version(fake_python *py, uint32_t hexversion) {
    uint64_t number = new_object(py, py->int_type, 0);
    FAKE_SET(py, number, int_tag, 1 << py->layout.int_tag_shift);
    FAKE_SET(py, number, int_digits, hexversion);
    FAKE_SET(py, py->interpreter, interp_sysdict, new_dict_of_one(py, "hexversion", number));
    if (py->layout.published)
        fake_store(&py->memory, py->runtime, 8, hexversion, 8);
}

static void link_interpreter(fake_python *py, uint64_t interpreter, int64_t id) {
    FAKE_SET(py, interpreter, interp_id, id);
    FAKE_SET(py, interpreter, interp_runtime, py->runtime);
    FAKE_SET(py, interpreter, interp_gil, fake_allocate(py, ROOM));
    FAKE_SET(py, interpreter, interp_next, FAKE_GET(py, py->runtime, runtime_interpreters));
    FAKE_SET(py, py->runtime, runtime_interpreters, interpreter);
    /* The id for the next one. */
    FAKE_SET(py, py->runtime + 8, runtime_main_interpreter, id + 1);
}

uint64_t fake_add_interpreter(fake_python *py, int64_t id) {
    uint64_t interpreter = fake_allocate(py, INTERPRETER_ROOM);
    link_interpreter(py, interpreter, id);
    return interpreter;
}

static void publish_offsets(fake_python *py, size_t table) {
    fake_write(&py->memory, py->runtime, "xdebugpy", 8);
    fake_store(&py->memory, py->runtime, 16, py->layout.free_threaded, 8);
    for (size_t i = 0; i < fake_published_count; i++) {
        const fake_published *value = &fake_published_values[i];
        int32_t number = pyu_load_int((const uint8_t *)&py->layout, (int32_t)value->member);
        fake_store(&py->memory, py->runtime, value->places[table], (uint64_t)number, 8);
    }
}

void fake_python_start(fake_python *py, size_t table, uint64_t page_size) {
    *py = (fake_python){.memory.page_size = page_size, .layout = pyu_layout_table(table)};
    py->layout.version |= 0x1f0;
    py->runtime = fake_map(&py->memory, RUNTIME_ROOM + INTERPRETER_ROOM);
    py->interpreter = py->runtime + RUNTIME_ROOM;
    py->str_type = new_type(py, PYU_TYPE_STR, 0);
    py->bytes_type = new_type(py, PYU_TYPE_BYTES, 1);
    py->int_type = new_type(py, PYU_TYPE_INT, 4);
    py->dict_type = new_type(py, PYU_TYPE_DICT, 0);
    py->code_type = new_type(py, 0, pyu_has(py->layout.code_bytecode) ? 2 : 0);
    fake_add_symbol(&py->memory, "_PyRuntime", py->runtime);
    if (py->layout.published)
        publish_offsets(py, table);
    FAKE_SET_SIZED(py, py->runtime, runtime_preinitialized, 1, 4);
    FAKE_SET_SIZED(py, py->runtime, runtime_initialized, 1, 4);
    FAKE_SET(py, py->runtime, runtime_main_interpreter, py->interpreter);
    link_interpreter(py, py->interpreter, 0);
    fake_set_version(py, py->layout.version);
}

static uint64_t link_frame(fake_python *py, uint64_t thread, uint64_t frame, pyu_owner owner) {
    bool in_cframe = pyu_has(py->layout.cframe_frame);
    uint64_t holder = in_cframe ? FAKE_GET(py, thread, thread_cframe) : thread;
    int32_t field = in_cframe ? py->layout.cframe_frame : py->layout.thread_frame;
    FAKE_SET(py, frame, frame_previous, fake_load(&py->memory, holder, field));
    FAKE_SET_SIZED(py, frame, frame_owner, owner, 1);
    fake_store(&py->memory, holder, field, frame, 8);
    return frame;
}

uint64_t fake_add_thread(fake_python *py, uint64_t interpreter) {
    return fake_add_thread_at(py, interpreter, fake_allocate(py, 2 * (uint64_t)ROOM) + ROOM);
}

uint64_t fake_add_thread_at(fake_python *py, uint64_t interpreter, uint64_t thread) {
    static const uint8_t zeros[2 * ROOM];
    uint64_t c_stack = thread - ROOM; /* just below the pthread_t, as a real one is */
    fake_write(&py->memory, c_stack, zeros, sizeof zeros);
    uint64_t older = FAKE_GET(py, interpreter, interp_threads);
    if (older)
        FAKE_SET(py, older, thread_previous, thread);
    else
        FAKE_SET(py, interpreter, interp_main_thread, thread);
    if (!older && interpreter == py->interpreter)
        FAKE_SET(py, py->runtime, runtime_main_thread, thread);
    FAKE_SET(py, interpreter, interp_threads, thread);
    FAKE_SET(py, thread, thread_next, older);
    FAKE_SET(py, thread, thread_interp, interpreter);
    FAKE_SET(py, thread, thread_serial, ++py->serial);
    FAKE_SET(py, thread, thread_pthread, thread);
    FAKE_SET(py, thread, thread_tid, py->serial);
    int32_t root = py->layout.thread_root_cframe;
    FAKE_SET(py, thread, thread_cframe, pyu_has(root) ? thread + (uint64_t)root : c_stack);
    FAKE_SET_SIZED(py, thread, thread_calls_left, RECURSION_LIMIT, 4);
    FAKE_SET_SIZED(py, thread, thread_calls_limit, RECURSION_LIMIT, 4);
    if (pyu_has(py->layout.thread_base_frame))
        FAKE_SET(py, thread, thread_base_frame,
                 link_frame(py, thread, fake_allocate(py, ROOM), PYU_OWNER_C));
    return thread;
}

static uint64_t allocate_frame(fake_python *py, uint64_t thread, uint64_t code) {
    uint64_t slots = (uint32_t)FAKE_GET(py, code, code_stack_size);
    uint64_t size = (uint64_t)py->layout.frame_locals + 8 * slots;
    if (!pyu_has(py->layout.thread_chunk))
        return fake_allocate(py, size);
    uint64_t top = FAKE_GET(py, thread, thread_chunk_top);
    if (top + size >= FAKE_GET(py, thread, thread_chunk_limit)) {
        uint64_t older = FAKE_GET(py, thread, thread_chunk);
        uint64_t chunk_size = CHUNK_SIZE;
        while (chunk_size < size + CHUNK_SIZE / 2)
            chunk_size *= 2;
        uint64_t chunk = fake_map(&py->memory, chunk_size);
        if (older)
            fake_store(&py->memory, older, FAKE_CHUNK_TOP, (top - older - FAKE_CHUNK_HEADER) / 8,
                       8);
        fake_store(&py->memory, chunk, FAKE_CHUNK_PREVIOUS, older, 8);
        fake_store(&py->memory, chunk, FAKE_CHUNK_SIZE, chunk_size, 8);
        FAKE_SET(py, thread, thread_chunk, chunk);
        FAKE_SET(py, thread, thread_chunk_limit, chunk + chunk_size);
        top = chunk + FAKE_CHUNK_HEADER + (older ? 0 : 8);
    }
    FAKE_SET(py, thread, thread_chunk_top, top + size);
    return top;
}

void fake_move(fake_python *py, uint64_t frame, uint32_t unit) {
    const pyu_layout *layout = &py->layout;
    uint64_t code = FAKE_GET(py, frame, frame_code) & ~(uint64_t)layout->ref_tag_mask;
    uint64_t offset = 2 * (uint64_t)unit;
    FAKE_SET(py, frame, frame_instruction, code + (uint64_t)layout->code_bytecode + offset);
    FAKE_SET_SIZED(py, frame, frame_lasti, layout->lasti_scale == 1 ? offset : unit, 4);
}

static void mark_caller(fake_python *py, uint64_t frame, bool executing) {
    uint64_t caller = FAKE_GET(py, frame, frame_previous);
    if (caller)
        FAKE_SET_SIZED(py, caller, frame_stack_depth, executing ? -1 : 0, 4);
}

static uint64_t run(fake_python *py, uint64_t thread, uint64_t frame, uint64_t code,
                    uint32_t unit) {
    FAKE_SET(py, frame, frame_code, code | (py->layout.ref_tag_mask != 0));
    fake_move(py, frame, unit);
    mark_caller(py, frame, false);
    FAKE_SET_SIZED(py, frame, frame_stack_depth, -1, 4);
    FAKE_SET_SIZED(py, frame, frame_is_entry, 0, 1);
    FAKE_SET_SIZED(py, frame, frame_tlbc_index, 0, 4);
    FAKE_SET_SIZED(py, frame, frame_state, py->layout.frame_running_state, 1);
    FAKE_SET_SIZED(py, thread, thread_calls_left, FAKE_GET(py, thread, thread_calls_left) - 1, 4);
    return frame;
}

static uint64_t mark_as_entry(fake_python *py, uint64_t frame) {
    FAKE_SET_SIZED(py, frame, frame_is_entry, 1, 1);
    mark_caller(py, frame, true);
    return frame;
}

uint64_t fake_call(fake_python *py, uint64_t thread, uint64_t code, uint32_t unit) {
    uint64_t frame = link_frame(py, thread, allocate_frame(py, thread, code), PYU_OWNER_THREAD);
    return run(py, thread, frame, code, unit);
}

uint64_t fake_call_from_c(fake_python *py, uint64_t thread, uint64_t code, uint32_t unit) {
    if (py->layout.has_entry_frames)
        link_frame(py, thread, fake_allocate(py, ROOM), PYU_OWNER_C);
    return mark_as_entry(py, fake_call(py, thread, code, unit));
}

uint64_t fake_resume_generator(fake_python *py, uint64_t thread, uint64_t code, uint32_t unit) {
    uint64_t generator = fake_allocate(py, ROOM);
    uint64_t frame = generator;
    if (pyu_has(py->layout.generator_frame))
        frame += (uint64_t)py->layout.generator_frame;
    FAKE_SET_SIZED(py, generator, generator_state, py->layout.generator_running_state, 1);
    run(py, thread, link_frame(py, thread, frame, PYU_OWNER_GENERATOR), code, unit);
    return py->layout.has_entry_frames ? frame : mark_as_entry(py, frame);
}

void fake_end_frame(fake_python *py, uint64_t frame) {
    fake_move(py, frame, FAKE_RETURN_UNIT);
    FAKE_SET_SIZED(py, frame, frame_stack_depth, 0, 4);
    if (py->layout.ref_tag_mask)
        FAKE_SET(py, frame, frame_code, 1); /* a tagged NULL */
}

void fake_take_gil(fake_python *py, uint64_t thread) {
    uint64_t gil = pyu_has(py->layout.runtime_gil)
                       ? py->runtime + (uint64_t)py->layout.runtime_gil
                       : FAKE_GET(py, FAKE_GET(py, thread, thread_interp), interp_gil);
    if (py->layout.free_threaded || FAKE_GET(py, gil, gil_holder) == thread)
        return;
    FAKE_SET(py, gil, gil_holder, thread);
    FAKE_SET(py, gil, gil_switches, FAKE_GET(py, gil, gil_switches) + 1);
    FAKE_SET_SIZED(py, gil, gil_locked, 1, 4);
}

void fake_unlink_thread(fake_python *py, uint64_t thread) {
    uint64_t newer = FAKE_GET(py, thread, thread_previous);
    uint64_t older = FAKE_GET(py, thread, thread_next);
    if (newer)
        FAKE_SET(py, newer, thread_next, older);
    else
        FAKE_SET(py, FAKE_GET(py, thread, thread_interp), interp_threads, older);
    if (older)
        FAKE_SET(py, older, thread_previous, newer);
}
