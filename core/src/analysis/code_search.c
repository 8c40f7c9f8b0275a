/* Finds code objects. Nothing lists them all, and a function may be reachable only through a
 * closure or an extension. So the heap is searched for objects of the code type. */
#include "discovery/runtime.h"
#include "objects/code.h"
#include "objects/containers.h"
#include "objects/str.h"
#include "target/heap_scan.h"

enum { MAX_CODES = 1 << 22, MAX_CONSTANTS = 1 << 22 };
enum { MAX_TYPE_CANDIDATES = 8, CO_OPTIMIZED = 1, SHARED_COUNT_SHIFT = 2 };

typedef struct candidate {
    uint64_t address;
    uint32_t parent; /* an index, or PYU_NONE */
    uint32_t name;   /* qualified, once it was needed */
    bool is_function;
} candidate;

struct pyu_codes {
    pyu_codes_info info;
    pyu_interner interner;
    PYU_ARRAY(pyu_found_code) found;
};

typedef struct search {
    pyu_object_reader objects;
    pyu_codes *codes;
    const char *file, *name;
    uint64_t code_type, function_type;
    PYU_ARRAY(candidate) candidates;
    pyu_map index;     /* of candidates, by address */
    pyu_map functions; /* to 3.10: for a code object, the qualified name of a function of it */
    pyu_map strings;   /* by address */
    pyu_bytes text;
} search;

/* Freed memory and damaged objects are passed over. */
static bool tolerate(bool ok, const pyu_error *error) {
    return ok || !pyu_error_is_fatal(error);
}

static bool read_string(search *self, uint64_t object, int32_t field, uint32_t *string,
                        pyu_error *error) {
    uint64_t address = 0;
    pyu_str str;
    if (!pyu_read_member(&self->objects, object, field, &address, error))
        return false;
    *string = pyu_map_get(&self->strings, address, 0);
    return *string != PYU_NONE ||
           (pyu_locate_str(&self->objects, address, &str, "a name", error) &&
            pyu_intern_str(&self->objects, &str, &self->codes->interner, string, "a name", error) &&
            (pyu_map_put(&self->strings, address, 0, *string) || PYU_FAIL_MEMORY(error)));
}

static const char *text_of(const search *self, uint32_t string, size_t *size) {
    const pyu_interner *interner = &self->codes->interner;
    const uint64_t *starts = interner->string_starts.items;
    *size = starts[string + 1] - starts[string];
    return *size ? (const char *)interner->text.items + starts[string] : "";
}

static bool ends_with(const search *self, uint32_t string, const char *end, size_t end_size) {
    size_t size = 0;
    const char *text = text_of(self, string, &size);
    return size >= end_size && memcmp(text + size - end_size, end, end_size) == 0;
}

static bool add_candidate(search *self, uint64_t address, uint32_t parent, pyu_error *error) {
    uint32_t known = pyu_map_get(&self->index, address, 0);
    if (known != PYU_NONE) {
        self->candidates.items[known].parent = parent;
        return true;
    }
    if (self->candidates.count >= MAX_CODES)
        return PYU_FAIL(error, PYU_LIMIT, address, "there are over %d code objects", MAX_CODES);
    return (pyu_map_put(&self->index, address, 0, self->candidates.count) &&
            PYU_PUSH(self->candidates, ((candidate){address, parent, PYU_NONE, false}))) ||
           PYU_FAIL_MEMORY(error);
}

static bool note_function(search *self, uint64_t function, pyu_error *error) {
    const pyu_layout *layout = self->objects.layout;
    uint64_t code = 0;
    uint32_t name = 0;
    return pyu_read_member(&self->objects, function, layout->function_code, &code, error) &&
           read_string(self, function, layout->function_name, &name, error) &&
           (pyu_map_put(&self->functions, code, 0, name) || PYU_FAIL_MEMORY(error));
}

static bool visit_words(void *context, uint64_t address, const uint64_t *words, size_t count,
                        pyu_error *error) {
    search *self = context;
    for (size_t i = 0; i < count; i++) {
        if (words[i] != self->code_type && words[i] != self->function_type)
            continue;
        uint64_t object = address + i * sizeof *words - (uint64_t)self->objects.layout->object_type;
        if (words[i] == self->code_type ? !add_candidate(self, object, PYU_NONE, error)
                                        : !tolerate(note_function(self, object, error), error))
            return false;
    }
    return true;
}

/* Of the files, only the interpreter's own data has code objects. */
static bool scan_heap(search *self, pyu_error *error) {
    pyu_heap_scan scan = {visit_words, self, .file_address = self->code_type, .budget = UINT64_MAX};
    return pyu_scan_heap(&self->objects.reader, &scan, error);
}

/* An executable has a stub or a copy of a library's symbol. The one in use has been made ready. */
static bool find_type(search *self, const char *name, uint64_t *type, pyu_error *error) {
    const pyu_target *target = self->objects.reader.target;
    uint64_t found[MAX_TYPE_CANDIDATES];
    size_t count =
        target->lookup ? target->lookup(target->context, name, found, PYU_COUNT_OF(found)) : 0;
    for (size_t i = 0; i < pyu_min(count, PYU_COUNT_OF(found)); i++) {
        uint64_t mro = 0;
        *type = found[i];
        if (pyu_read_member(&self->objects, *type, self->objects.layout->type_mro, &mro, error) &&
            mro)
            return true;
    }
    return PYU_FAIL(error, PYU_UNSUPPORTED, 0, "the symbol %s was not found", name);
}

/* pyu_code_load knows a freed object only where there is a GIL. */
static bool is_freed(search *self, uint64_t code, pyu_error *error) {
    const pyu_layout *layout = self->objects.layout;
    uint64_t local = 0;
    uint64_t shared = 0;
    return layout->free_threaded &&
           pyu_read_member(&self->objects, code, layout->object_local_references, &local, error) &&
           pyu_read_member(&self->objects, code, layout->object_shared_references, &shared,
                           error) &&
           (uint32_t)local == 0 && shared >> SHARED_COUNT_SHIFT == 0;
}

static bool add_nested(search *self, uint32_t index, pyu_error *error) {
    pyu_object_reader *objects = &self->objects;
    pyu_sequence constants;
    if (!pyu_locate_tuple_member(objects, self->candidates.items[index].address,
                                 objects->layout->code_constants, &constants, error))
        return false;
    for (uint64_t i = 0; i < pyu_min(constants.count, MAX_CONSTANTS); i++) {
        uint64_t item = 0;
        uint64_t type = 0;
        if (!pyu_sequence_item(objects, &constants, i, &item, error) ||
            !pyu_read_member(objects, item, objects->layout->object_type, &type, error) ||
            (type == self->code_type && !add_candidate(self, item, index, error)))
            return false;
    }
    return true;
}

/* Names it as its code object does, and links it to those nested in it. */
static bool examine(search *self, uint32_t index, pyu_error *error) {
    const pyu_layout *layout = self->objects.layout;
    uint64_t address = self->candidates.items[index].address;
    uint32_t file = 0;
    uint32_t name = 0;
    uint64_t flags = 0;
    if (!read_string(self, address, layout->code_file, &file, error))
        return false;
    if (!ends_with(self, file, self->file, strlen(self->file)) || is_freed(self, address, error))
        return true;
    if (!read_string(self, address, layout->code_name, &name, error) ||
        !pyu_read_member(&self->objects, address, layout->code_flags, &flags, error))
        return false;
    self->candidates.items[index].name = name;
    self->candidates.items[index].is_function = flags & CO_OPTIMIZED;
    return add_nested(self, index, error);
}

static bool prepend(search *self, const char *text, size_t size) {
    size_t kept = self->text.count;
    if (!pyu_bytes_append(&self->text, text, size))
        return false;
    if (size) {
        memmove(self->text.items + size, self->text.items, kept);
        memcpy(self->text.items, text, size);
    }
    return true;
}

/* To 3.10 code has only its last name. The rest comes from the code around it, or from a function
 * where that has been freed. functools.wraps gives a function another's name, which is left out. */
static bool qualify(search *self, const candidate *code, uint32_t *name, pyu_error *error) {
    enum { MAX_NESTING = 100 };
    bool ok = true;
    self->text.count = 0;
    for (int depth = 0; ok && depth < MAX_NESTING; depth++) {
        size_t size = 0;
        const char *text = text_of(self, code->name, &size);
        uint32_t whole = pyu_map_get(&self->functions, code->address, 0);
        const candidate *parent =
            code->parent == PYU_NONE ? NULL : &self->candidates.items[code->parent];
        if (!parent && whole != PYU_NONE && ends_with(self, whole, text, size))
            text = text_of(self, whole, &size);
        ok = prepend(self, text, size);
        if (!parent || ends_with(self, parent->name, "<module>", strlen("<module>")))
            break;
        const char *joint = parent->is_function ? ".<locals>." : ".";
        ok = ok && prepend(self, joint, strlen(joint));
        code = parent;
    }
    return ok ? pyu_intern_string(&self->codes->interner, self->text.items, self->text.count, name,
                                  error)
              : PYU_FAIL_MEMORY(error);
}

static bool keep(search *self, const candidate *code, pyu_error *error) {
    pyu_code loaded;
    if (code->name == PYU_NONE || !ends_with(self, code->name, self->name, strlen(self->name)))
        return true;
    if (!pyu_code_load(&self->objects, &self->codes->interner, code->address, &loaded, error))
        return false;
    pyu_found_code found = {code->address,     code->name,        loaded.file,
                            loaded.first_line, loaded.first_line, code->is_function};
    for (size_t i = 0; i < loaded.lines.count; i++)
        if (loaded.lines.items[i].line > found.last_line)
            found.last_line = loaded.lines.items[i].line;
    pyu_code_free(&loaded);
    return (!pyu_has(self->objects.layout->code_bytes) ||
            qualify(self, code, &found.name, error)) &&
           (PYU_PUSH(self->codes->found, found) || PYU_FAIL_MEMORY(error));
}

static bool find(search *self, uint64_t root, pyu_error *error) {
    const pyu_layout *layout = self->objects.layout;
    bool ok =
        root ? pyu_read_member(&self->objects, root, layout->object_type, &self->code_type, error)
             : find_type(self, "PyCode_Type", &self->code_type, error);
    self->function_type = self->code_type;
    if (ok && !root && pyu_has(layout->code_bytes))
        ok = find_type(self, "PyFunction_Type", &self->function_type, error);
    ok = ok && (root ? add_candidate(self, root, PYU_NONE, error) : scan_heap(self, error));
    for (uint32_t i = 0; ok && i < self->candidates.count; i++)
        ok = examine(self, i, error) || (!root && tolerate(false, error));
    for (uint32_t i = 0; ok && i < self->candidates.count; i++)
        ok = keep(self, &self->candidates.items[i], error) || (!root && tolerate(false, error));
    return ok;
}

bool pyu_codes_find(const pyu_runtime *runtime, uint64_t root, const char *file_end,
                    const char *name_end, pyu_codes **codes, pyu_error *error) {
    *codes = NULL;
    search self = {.codes = calloc(1, sizeof *self.codes), .file = file_end, .name = name_end};
    if (!self.codes)
        return PYU_FAIL_MEMORY(error);
    self.objects = pyu_object_reader_open(&runtime->target, &runtime->layout);
    if (find(&self, root, error)) {
        self.codes->info = (pyu_codes_info){pyu_interner_catalog(&self.codes->interner),
                                            self.codes->found.items, self.codes->found.count};
        *codes = self.codes;
    } else {
        pyu_codes_destroy(self.codes);
    }
    free(self.candidates.items);
    free(self.text.items);
    pyu_map_clear(&self.index);
    pyu_map_clear(&self.functions);
    pyu_map_clear(&self.strings);
    pyu_object_reader_free(&self.objects);
    return *codes != NULL;
}

const pyu_codes_info *pyu_codes_describe(const pyu_codes *codes) {
    return &codes->info;
}

void pyu_codes_destroy(pyu_codes *codes) {
    if (!codes)
        return;
    pyu_interner_free(&codes->interner);
    free(codes->found.items);
    free(codes);
}
