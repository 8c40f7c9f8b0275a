#include "objects/code.h"

#include "objects/str.h"

#include <inttypes.h>

enum { MAX_UNITS = 1 << 27, MAX_LINE_TABLE = 1 << 28, MAX_FRAME_SLOTS = 1 << 26 };
enum { INIT_SHIM_UNITS = 3, INIT_SHIM_SLOTS = 2 };
static const char WHAT[] = "the code object";

static size_t header_size(const pyu_layout *layout) {
    return pyu_max((size_t)layout->code_extent,
                   pyu_max((size_t)layout->var_extent, (size_t)layout->object_extent));
}

static bool looks_alive(const pyu_layout *layout, const uint8_t *header) {
    uint64_t references = pyu_load_word(header, layout->object_references);
    return !pyu_has(layout->object_references) || pyu_is_live_count(references);
}

static uint64_t identity_of(const pyu_layout *layout, const pyu_range *copies, uint32_t count) {
    const uint8_t *header = copies[0].buffer;
    const uint64_t fixed[] = {
        pyu_load_word(header, layout->object_type),
        pyu_load_word(header, layout->code_name),
        pyu_load_word(header, layout->code_file),
        pyu_load_word(header, layout->code_lines),
        (uint32_t)pyu_load_int(header, layout->code_first_line),
        (uint32_t)pyu_load_int(header, layout->code_serial),
        (uint32_t)pyu_load_int(header, layout->code_local_count),
        (uint32_t)pyu_load_int(header, layout->code_stack_size),
        pyu_has(layout->code_bytes) ? pyu_load_word(header, layout->code_bytes)
                                    : pyu_load_word(header, layout->var_length),
    };
    uint64_t hash = pyu_hash_bytes(0, fixed, sizeof fixed);
    for (uint32_t i = 1; i < count; i++)
        hash = pyu_hash_bytes(hash, copies[i].buffer, copies[i].size);
    return hash;
}

bool pyu_code_is_same(const pyu_layout *layout, const pyu_code *code, const pyu_range *copies) {
    return looks_alive(layout, copies[0].buffer) &&
           identity_of(layout, copies, code->hashed_count) == code->identity;
}

/* The terminator is included, so that a longer text with the same start differs. */
static pyu_range tail_of(uint64_t data, uint64_t size) {
    size_t kept = pyu_min(size + 1, PYU_MAX_HASHED_SIZE);
    return (pyu_range){.address = data + size + 1 - kept, .size = kept};
}

/* No flag marks the code type, so know it by its shape. */
static bool check_type(pyu_object_reader *objects, uint64_t address, const uint8_t *header,
                       pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    pyu_type type;
    if (!pyu_read_type(objects, pyu_load_word(header, layout->object_type), &type, error))
        return !pyu_error_is_fatal(error) && pyu_fail_corrupt(error, WHAT, address, "has no type");
    bool inline_bytecode = pyu_has(layout->code_bytecode);
    if ((type.flags & PYU_TYPE_HEAP) || type.item_size != (inline_bytecode ? 2 : 0) ||
        type.basic_size < layout->code_extent)
        return pyu_fail_corrupt(error, WHAT, address, "has the wrong type");
    return looks_alive(layout, header) || pyu_fail_corrupt(error, WHAT, address, "was freed");
}

static bool load_sizes(pyu_object_reader *objects, const uint8_t *header, pyu_code *code,
                       pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    uint64_t units = pyu_load_word(header, layout->var_length);
    if (pyu_has(layout->code_bytes)) {
        uint64_t data = 0;
        if (!pyu_locate_bytes(objects, pyu_load_word(header, layout->code_bytes), &data, &units,
                              "the bytecode", error))
            return false;
        units /= 2;
    }
    uint64_t slots = (uint64_t)(uint32_t)pyu_load_int(header, layout->code_local_count) +
                     (uint32_t)pyu_load_int(header, layout->code_stack_size);
    if (units > MAX_UNITS || slots > MAX_FRAME_SLOTS)
        return PYU_FAIL(error, PYU_LIMIT, code->address,
                        "%s at 0x%" PRIx64 " is past the limit of 256 MiB of bytecode, or %d slots",
                        WHAT, code->address, MAX_FRAME_SLOTS);
    code->units = (uint32_t)units;
    code->frame_size = (uint32_t)layout->frame_locals + 8 * (uint32_t)slots;
    code->first_line = pyu_load_int(header, layout->code_first_line);
    code->first_traceable = (uint32_t)pyu_load_int(header, layout->code_first_traceable);
    return true;
}

static bool load_lines(pyu_object_reader *objects, uint64_t data, uint64_t size, pyu_code *code,
                       pyu_error *error) {
    if (size > MAX_LINE_TABLE)
        return PYU_FAIL(error, PYU_LIMIT, data,
                        "the line table at 0x%" PRIx64 " is past the limit of 256 MiB", data);
    if (!pyu_probe(&objects->reader, data, size, "the line table", error))
        return false;
    uint8_t *table = malloc(size + 1);
    if (!table)
        return PYU_FAIL_MEMORY(error);
    bool ok = pyu_read(&objects->reader, data, table, size, "the line table", error) &&
              (pyu_lines_decode((pyu_line_format)objects->layout->line_format, table, size,
                                code->first_line, &code->lines) ||
               PYU_FAIL_MEMORY(error));
    free(table);
    return ok;
}

static bool load(pyu_object_reader *objects, pyu_interner *interner, pyu_code *code,
                 pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    uint8_t buffers[PYU_HASHED_RANGES][PYU_MAX_HASHED_SIZE];
    const uint8_t *header = buffers[0];
    pyu_str name;
    pyu_str file;
    uint64_t table = 0;
    uint64_t table_size = 0;
    if (!pyu_read(&objects->reader, code->address, buffers[0], header_size(layout), WHAT, error) ||
        !check_type(objects, code->address, header, error) ||
        !load_sizes(objects, header, code, error) ||
        !pyu_locate_str(objects, pyu_load_word(header, layout->code_name), &name,
                        "the function's name", error) ||
        !pyu_locate_str(objects, pyu_load_word(header, layout->code_file), &file, "the file's name",
                        error) ||
        !pyu_locate_bytes(objects, pyu_load_word(header, layout->code_lines), &table, &table_size,
                          "the line table", error))
        return false;

    /* Hash first and decode afterwards, so that a change in between fails the next check. */
    code->hashed[0] = (pyu_range){.address = code->address, .size = header_size(layout)};
    code->hashed[1] = tail_of(name.data, name.length * name.width);
    code->hashed[2] = tail_of(file.data, file.length * file.width);
    code->hashed[3] = tail_of(table, table_size);
    code->hashed_count = pyu_has(layout->code_serial) ? 1 : PYU_HASHED_RANGES;
    pyu_range copies[PYU_HASHED_RANGES] = {{.buffer = buffers[0]}};
    for (uint32_t i = 1; i < code->hashed_count; i++) {
        copies[i] = code->hashed[i];
        copies[i].buffer = buffers[i];
        if (!pyu_read(&objects->reader, copies[i].address, buffers[i], copies[i].size,
                      "a part of the code object", error))
            return false;
    }
    code->identity = identity_of(layout, copies, code->hashed_count);

    return pyu_intern_str(objects, &name, interner, &code->function, "the function's name",
                          error) &&
           pyu_intern_str(objects, &file, interner, &code->file, "the file's name", error) &&
           load_lines(objects, table, table_size, code, error);
}

bool pyu_code_load(pyu_object_reader *objects, pyu_interner *interner, uint64_t address,
                   pyu_code *code, pyu_error *error) {
    *code = (pyu_code){.address = address};
    if (load(objects, interner, code, error))
        return true;
    pyu_code_free(code);
    return false;
}

bool pyu_code_assume_init_shim(const pyu_layout *layout, pyu_interner *interner, uint64_t address,
                               pyu_code *code, pyu_error *error) {
    static const uint8_t name[] = "__init__";
    *code = (pyu_code){
        .address = address,
        .units = INIT_SHIM_UNITS,
        .first_traceable = INIT_SHIM_UNITS,
        .frame_size = (uint32_t)layout->frame_locals + 8 * INIT_SHIM_SLOTS,
    };
    bool ok = pyu_intern_string(interner, name, sizeof name - 1, &code->function, error);
    code->file = code->function;
    return ok;
}

/* Where the instruction pointer lags, it rests on an instruction's last cache unit during a call,
 * so the cache units take their instruction's kind. */
static void classify(const pyu_layout *layout, const uint8_t *bytecode, uint32_t units,
                     char *kinds) {
    for (uint32_t unit = 0; unit < units;) {
        uint8_t opcode = bytecode[2 * (size_t)unit];
        char kind = layout->opcode_kinds[opcode];
        size_t length = 1;
        if (layout->instruction_lags) /* past a hidden opcode, the boundaries are lost too */
            length +=
                kind == PYU_OPCODE_UNKNOWN ? units : (size_t)(layout->opcode_caches[opcode] - '0');
        length = pyu_min(length, units - unit);
        memset(kinds + unit, kind, length);
        unit += (uint32_t)length;
    }
}

bool pyu_code_load_opcodes(pyu_object_reader *objects, pyu_code *code, pyu_error *error) {
    size_t size = 2 * (size_t)code->units;
    uint64_t start = code->address + (uint64_t)objects->layout->code_bytecode;
    if (!pyu_probe(&objects->reader, start, size, "the bytecode", error))
        return false;
    uint8_t *bytecode = malloc(size + 1);
    char *kinds = malloc((size_t)code->units + 1);
    bool ok = ((bytecode && kinds) || PYU_FAIL_MEMORY(error)) &&
              pyu_read(&objects->reader, start, bytecode, size, "the bytecode", error);
    if (ok) {
        classify(objects->layout, bytecode, code->units, kinds);
        code->opcode_kinds = kinds;
    } else {
        free(kinds);
    }
    free(bytecode);
    return ok;
}

void pyu_code_free(pyu_code *code) {
    free(code->lines.items);
    free(code->opcode_kinds);
    *code = (pyu_code){.address = code->address};
}

bool pyu_code_bytecode(pyu_object_reader *objects, const pyu_code *code, int32_t tlbc_index,
                       uint64_t *start, pyu_error *error) {
    const pyu_layout *layout = objects->layout;
    if (pyu_has(layout->code_bytes)) {
        bool ok = pyu_read_field(objects, code->address, layout->code_bytes, start, WHAT, error);
        *start += (uint64_t)layout->bytes_data;
        return ok;
    }
    *start = code->address + (uint64_t)layout->code_bytecode;
    if (tlbc_index == 0)
        return true;
    /* The array is a count and then pointers, and it moves as it grows. */
    const char *what = "the thread-local bytecode";
    uint64_t array = 0;
    uint64_t count = 0;
    if (!pyu_read_field(objects, code->address, layout->code_tlbc, &array, WHAT, error) ||
        !pyu_read_word(&objects->reader, array, &count, what, error))
        return false;
    if (tlbc_index < 0 || (uint64_t)tlbc_index >= count)
        return pyu_fail_corrupt(error, what, array, "has no copy for this thread");
    return pyu_read_word(&objects->reader, array + 8 + 8 * (uint64_t)tlbc_index, start, what,
                         error);
}
