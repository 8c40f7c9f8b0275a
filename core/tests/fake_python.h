/* A CPython process built from bytes, in the shape that a layout gives. */
#ifndef FAKE_PYTHON_H
#define FAKE_PYTHON_H

#include "fake_memory.h"
#include "layout/layout.h"

enum { FAKE_CHUNK_PREVIOUS = 0, FAKE_CHUNK_SIZE = 8, FAKE_CHUNK_TOP = 16, FAKE_CHUNK_HEADER = 24 };
/* In code from fake_code, unit N is on line first_line + N * FAKE_LINE_STEP. */
enum { FAKE_CODE_UNITS = 8, FAKE_LINE_STEP = 40 };
/* The units before these are calls. */
enum { FAKE_PLAIN_UNIT = 5, FAKE_RETURN_UNIT = 6, FAKE_RESUME_UNIT = 7 };

typedef struct fake_python {
    fake_memory memory;
    pyu_layout layout;
    uint64_t runtime, interpreter; /* the main one */
    uint64_t str_type, bytes_type, int_type, dict_type, code_type;
    uint64_t heap_next, serial;
} fake_python;

/* Members of the target's structs, by their names in pyu_layout. */
#define FAKE_SET(py, base, field, value) FAKE_SET_SIZED(py, base, field, value, 8)
#define FAKE_SET_SIZED(py, base, field, value, width)                                              \
    fake_store(&(py)->memory, base, (py)->layout.field, (uint64_t)(value), width)
#define FAKE_GET(py, base, field) fake_load(&(py)->memory, base, (py)->layout.field)

/* A value that _Py_DebugOffsets holds. */
typedef struct fake_published {
    const char *name;
    size_t member;      /* of pyu_layout */
    int32_t places[16]; /* for each table */
} fake_published;

extern const fake_published fake_published_values[];
extern const size_t fake_published_count;

/* A running runtime with one interpreter and no thread. */
void fake_python_start(fake_python *py, size_t table, uint64_t page_size);
void fake_set_version(fake_python *py, uint32_t hexversion);
uint64_t fake_allocate(fake_python *py, uint64_t size);
uint64_t fake_add_interpreter(fake_python *py, int64_t id);
uint64_t fake_add_thread(fake_python *py, uint64_t interpreter);
/* In the place of one that was unlinked. */
uint64_t fake_add_thread_at(fake_python *py, uint64_t interpreter, uint64_t thread);

/* `characters` holds `length` of them, each `width` bytes. An instance of a subclass of str is not
 * compact. */
uint64_t fake_str(fake_python *py, const void *characters, size_t length, uint32_t width,
                  bool compact);
uint64_t fake_ascii(fake_python *py, const char *text);
uint64_t fake_bytes(fake_python *py, const void *data, size_t size);
/* Its file is "app.py". */
uint64_t fake_code(fake_python *py, const char *name, int32_t first_line, uint32_t slots);

/* Each pushes a frame on the thread, and returns its address. */
uint64_t fake_call(fake_python *py, uint64_t thread, uint64_t code, uint32_t unit);
uint64_t fake_call_from_c(fake_python *py, uint64_t thread, uint64_t code, uint32_t unit);
uint64_t fake_resume_generator(fake_python *py, uint64_t thread, uint64_t code, uint32_t unit);
/* Puts a frame at this unit of its code. */
void fake_move(fake_python *py, uint64_t frame, uint32_t unit);
/* Leaves in the frame what a return does, and leaves its thread alone. */
void fake_end_frame(fake_python *py, uint64_t frame);

void fake_take_gil(fake_python *py, uint64_t thread);
void fake_unlink_thread(fake_python *py, uint64_t thread);

#endif
