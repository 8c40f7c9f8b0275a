/* What code objects tell of their source, for a comparison with the file. */
#include "discovery/runtime.h"
#include "objects/code.h"
#include "objects/containers.h"
#include "objects/spans.h"
#include "repr/repr.h"
#include "unwind/thread_list.h"

/* An outline that stops short gives less to compare, and is never wrong. */
enum { MAX_ITEMS = 1000, MAX_TABLE_BYTES = 1 << 20, MAX_TOTAL_BYTES = 16 << 20 };

typedef struct entry {
    pyu_outline view;
    pyu_bytes names, constants;
    pyu_spans spans;
    bool is_read;
} entry;

struct pyu_outlines {
    entry *entries;
    size_t count;
};

typedef struct reading {
    pyu_object_reader objects;
    pyu_interner interner;
    pyu_printer *printer;
    size_t spent; /* bytes of text and of line tables */
} reading;

static bool add_items(reading *read, uint64_t code, int32_t field, pyu_bytes *text,
                      pyu_error *error) {
    pyu_sequence items;
    if (!pyu_locate_tuple_member(&read->objects, code, field, &items, error))
        return false;
    for (uint64_t i = 0; i < pyu_min(items.count, MAX_ITEMS); i++) {
        uint64_t item = 0;
        size_t before = text->count;
        if (!pyu_sequence_item(&read->objects, &items, i, &item, error) ||
            !pyu_print_value(read->printer, item, text, error))
            return false;
        if (!PYU_PUSH(*text, '\n'))
            return PYU_FAIL_MEMORY(error);
        read->spent += text->count - before;
    }
    return true;
}

static bool add_spans(reading *read, pyu_code_line place, entry *found, pyu_error *error) {
    const char *what = "the line table";
    pyu_object_reader *objects = &read->objects;
    uint64_t object = 0;
    uint64_t data = 0;
    uint64_t size = 0;
    if (!pyu_read_field(objects, place.code, objects->layout->code_lines, &object, what, error) ||
        !pyu_locate_bytes(objects, object, &data, &size, what, error))
        return false;
    read->spent += size;
    if (objects->layout->line_format != PYU_LINES_LOCATIONS || size > MAX_TABLE_BYTES)
        return true;
    uint8_t *table = malloc(size + 1);
    if (!table)
        return PYU_FAIL_MEMORY(error);
    bool ok = pyu_read(&objects->reader, data, table, size, what, error) &&
              (pyu_spans_decode(table, size, found->view.first_line, place.line, &found->spans) ||
               PYU_FAIL_MEMORY(error));
    free(table);
    return ok;
}

static bool read_outline(reading *read, pyu_code_line place, entry *found, pyu_error *error) {
    const pyu_layout *layout = read->objects.layout;
    pyu_outline *view = &found->view;
    pyu_code code;
    if (!pyu_code_load(&read->objects, &read->interner, place.code, &code, error))
        return false;
    view->first_line = view->last_line = code.first_line;
    for (size_t i = 0; i < code.lines.count; i++) {
        if (code.lines.items[i].line > view->last_line)
            view->last_line = code.lines.items[i].line;
    }
    pyu_code_free(&code);
    if (!add_spans(read, place, found, error) ||
        !add_items(read, place.code, layout->code_names, &found->names, error) ||
        !add_items(read, place.code, layout->code_local_names, &found->names, error) ||
        !add_items(read, place.code, layout->code_constants, &found->constants, error))
        return false;
    view->names = (const char *)found->names.items;
    view->names_size = found->names.count;
    view->constants = (const char *)found->constants.items;
    view->constants_size = found->constants.count;
    view->spans = found->spans.items;
    view->span_count = found->spans.count;
    return true;
}

static bool read_all(reading *read, uint64_t runtime, const pyu_code_line *places,
                     pyu_outlines *outlines, pyu_error *error) {
    pyu_thread_list list = {0};
    bool ok = pyu_thread_list_read(&read->objects, runtime, &list, error) &&
              (list.interpreters.count == 0 ||
               pyu_printer_create(&read->objects, list.interpreters.items[0].address,
                                  &read->printer, error));
    pyu_thread_list_free(&list);
    for (size_t i = 0; ok && read->printer && i < outlines->count; i++) {
        entry *found = &outlines->entries[i];
        if (read->spent > MAX_TOTAL_BYTES)
            break;
        found->is_read = read_outline(read, places[i], found, error);
        ok = found->is_read || !pyu_error_is_fatal(error);
    }
    return ok;
}

bool pyu_outlines_take(const pyu_runtime *runtime, const pyu_code_line *places, size_t count,
                       pyu_outlines **outlines, pyu_error *error) {
    *outlines = NULL;
    pyu_outlines *self = calloc(1, sizeof *self);
    entry *entries = calloc(count + 1, sizeof *entries);
    if (!self || !entries) {
        free(self);
        free(entries);
        return PYU_FAIL_MEMORY(error);
    }
    *self = (pyu_outlines){entries, count};
    reading read = {.objects = pyu_object_reader_open(&runtime->target, &runtime->layout)};
    bool ok = read_all(&read, runtime->info.address, places, self, error);
    pyu_printer_destroy(read.printer);
    pyu_interner_free(&read.interner);
    pyu_object_reader_free(&read.objects);
    if (ok)
        *outlines = self;
    else
        pyu_outlines_destroy(self);
    return ok;
}

const pyu_outline *pyu_outlines_get(const pyu_outlines *outlines, size_t index) {
    bool is_read = index < outlines->count && outlines->entries[index].is_read;
    return is_read ? &outlines->entries[index].view : NULL;
}

void pyu_outlines_destroy(pyu_outlines *outlines) {
    if (!outlines)
        return;
    for (size_t i = 0; i < outlines->count; i++) {
        free(outlines->entries[i].names.items);
        free(outlines->entries[i].constants.items);
        free(outlines->entries[i].spans.items);
    }
    free(outlines->entries);
    free(outlines);
}
