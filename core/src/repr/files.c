/* Sockets and files, with their descriptors. */
#include "repr/calls.h"

static bool open_brackets(pyu_printer *printer, const pyu_class *class) {
    return pyu_put(printer, "<") && pyu_put_short_type_name(printer, class->type.address);
}

static bool put_descriptor(pyu_printer *printer, uint64_t object, int32_t descriptor) {
    return pyu_expect(printer, object, descriptor >= -1) &&
           (descriptor < 0 ? pyu_put(printer, " closed")
                           : pyu_put_format(printer, " fd=%d", descriptor));
}

bool pyu_put_socket(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    struct {
        int32_t descriptor, family, type, protocol;
    } body;
    return pyu_peek_body(printer, object, &body, sizeof body) && open_brackets(printer, class) &&
           put_descriptor(printer, object, body.descriptor) &&
           pyu_put_format(printer, " family=%d type=%d proto=%d", body.family, body.type,
                          body.protocol) &&
           pyu_close_brackets(printer, object);
}

static bool put_file_descriptor(pyu_printer *printer, uint64_t file) {
    int32_t descriptor = 0;
    return pyu_peek_body(printer, file, &descriptor, sizeof descriptor) &&
           put_descriptor(printer, file, descriptor);
}

/* Its name is an ordinary attribute. */
bool pyu_put_raw_file(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    return open_brackets(printer, class) && put_file_descriptor(printer, object) &&
           pyu_close_brackets(printer, object);
}

/* The descriptor and name of the file under a stream, or else the stream, such as a BytesIO. */
static bool put_source(pyu_printer *printer, const char *label, uint64_t stream) {
    uint64_t file = stream;
    uint64_t name = 0;
    pyu_class class;
    if (!stream)
        return pyu_put(printer, " detached");
    if (!pyu_peek_class(printer, stream, &class))
        return false;
    bool is_buffered = class.library == PYU_LIBRARY_BUFFERED_READER ||
                       class.library == PYU_LIBRARY_BUFFERED_WRITER ||
                       class.library == PYU_LIBRARY_BUFFERED_RANDOM;
    if (is_buffered && (!pyu_peek_body(printer, stream, &file, sizeof file) ||
                        (file && !pyu_peek_class(printer, file, &class))))
        return false;
    if (class.library != PYU_LIBRARY_RAW_FILE)
        return pyu_put(printer, label) && pyu_put_object(printer, stream);
    return put_file_descriptor(printer, file) &&
           pyu_attribute_get(printer->objects, file, "name", &name, &printer->error) &&
           (!name || (pyu_put(printer, " name=") && pyu_put_object(printer, name)));
}

bool pyu_put_buffered_file(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    uint64_t raw = 0;
    return pyu_peek_body(printer, object, &raw, sizeof raw) && open_brackets(printer, class) &&
           put_source(printer, " raw=", raw) && pyu_close_brackets(printer, object);
}

bool pyu_put_text_file(pyu_printer *printer, uint64_t object, const pyu_class *class) {
    struct {
        uint64_t flags, chunk_size, buffer, encoding;
    } body;
    return pyu_peek_body(printer, object, &body, sizeof body) &&
           pyu_expect_kind(printer, body.encoding, PYU_KIND_STR) && open_brackets(printer, class) &&
           put_source(printer, " buffer=", body.buffer) && pyu_put(printer, " encoding=") &&
           pyu_put_object(printer, body.encoding) && pyu_close_brackets(printer, object);
}
