#include "repr/locals.h"

#include "objects/str.h"
#include "repr/printer.h"

enum { MAX_VARIABLES = 1000, MAX_STACK_MIB = 4, MAX_TOTAL_MIB = 64, VARIABLE_OVERHEAD = 8 };
enum { CO_OPTIMIZED = 1, CO_FAST_CELL = 0x40, CO_FAST_FREE = 0x80 };

typedef struct frame_reading {
    pyu_locals *locals;
    pyu_printer *printer;
    uint32_t number;
    size_t first;      /* its first variable */
    uint64_t slot;     /* the address of the next one */
    bool is_namespace; /* the body of a module or a class */
} frame_reading;

static bool intern_scratch(pyu_locals *locals, uint32_t *index) {
    const void *text = locals->scratch.count ? (const void *)locals->scratch.items : "";
    return pyu_intern_string(locals->interner, text, locals->scratch.count, index,
                             &locals->printer->error);
}

static size_t string_size(const pyu_interner *interner, uint32_t index) {
    pyu_catalog catalog = pyu_interner_catalog(interner);
    return catalog.string_starts[index + 1] - catalog.string_starts[index];
}

static bool intern_value(pyu_locals *locals, uint64_t object, uint32_t *index) {
    pyu_error *error = &locals->printer->error;
    *index = pyu_map_get(&locals->texts, object, 0);
    locals->scratch.count = 0;
    return *index != PYU_NONE ||
           (pyu_print_value(locals->printer, object, &locals->scratch, error) &&
            intern_scratch(locals, index) &&
            (pyu_map_put(&locals->texts, object, 0, *index) || PYU_FAIL_MEMORY(error)));
}

/* The compiler's own: a comprehension's ".0", and the likes of __builtins__ in a namespace. */
static bool is_plumbing(const frame_reading *frame, const pyu_bytes *name) {
    return (name->count > 0 && name->items[0] == '.') ||
           (frame->is_namespace && name->count > 4 && memcmp(name->items, "__", 2) == 0 &&
            memcmp(name->items + name->count - 2, "__", 2) == 0);
}

static bool check_budget(const pyu_locals *locals) {
    pyu_error *error = &locals->printer->error;
    if ((locals->spent_before + locals->spent) >> 20 >= MAX_TOTAL_MIB)
        return PYU_FAIL(error, PYU_LIMIT, 0, "all stacks' variables are past the limit of %d MiB",
                        MAX_TOTAL_MIB);
    return locals->spent >> 20 < MAX_STACK_MIB ||
           PYU_FAIL(error, PYU_LIMIT, 0, "this stack's variables are past the limit of %d MiB",
                    MAX_STACK_MIB);
}

/* An unbound variable keeps its place for now: before 3.11, an argument that is also a cell comes
 * twice, first empty. */
static bool add_variable(frame_reading *frame, uint64_t name, uint64_t object) {
    pyu_locals *locals = frame->locals;
    pyu_variables *all = &locals->variables;
    pyu_error *error = &frame->printer->error;
    pyu_variable variable = {.frame = frame->number, .value = PYU_NONE};
    pyu_str str;
    locals->scratch.count = 0;
    if (!check_budget(locals) || !pyu_locate_str(locals->objects, name, &str, "a name", error) ||
        !pyu_read_str(locals->objects, &str, pyu_min(str.length, PYU_TEXT_CHARACTERS),
                      &locals->scratch, "a name", error))
        return false;
    if (is_plumbing(frame, &locals->scratch))
        return true;
    if (!intern_scratch(locals, &variable.name))
        return false;
    size_t at = frame->first;
    while (at < all->count && all->items[at].name != variable.name)
        at++;
    if (at - frame->first >= MAX_VARIABLES)
        return PYU_FAIL(error, PYU_LIMIT, 0, "the frame has more than %d variables", MAX_VARIABLES);
    if (at == all->count && !PYU_PUSH(*all, variable))
        return PYU_FAIL_MEMORY(error);
    if (!object || all->items[at].value != PYU_NONE)
        return true;
    if (!intern_value(locals, object, &all->items[at].value))
        return false;
    locals->spent += VARIABLE_OVERHEAD + string_size(locals->interner, variable.name) +
                     string_size(locals->interner, all->items[at].value);
    return true;
}

/* From 3.12 a cell's slot can hold a plain value while an inlined comprehension borrows it. A core
 * may lack the name of the cell type, so its size tells. */
static bool open_cell(pyu_printer *printer, uint64_t *object) {
    int32_t contents = printer->layout->cell_contents;
    pyu_class class;
    uint64_t inside = 0;
    if (!pyu_class_of(printer, *object, &class))
        return pyu_can_go_on(printer);
    if (class.shape != PYU_SHAPE_INSTANCE || (class.type.flags & PYU_TYPE_HEAP) ||
        class.type.basic_size != contents + (int64_t)sizeof inside)
        return true;
    if (!pyu_peek_field(printer, *object, contents, &inside))
        return pyu_can_go_on(printer);
    *object = inside;
    return true;
}

/* The next slots, whose names are in a tuple of the code. `kinds` is 0, or has a byte for each. */
static bool add_slots(frame_reading *frame, uint64_t code, int32_t names_field, uint64_t kinds,
                      uint8_t kind) {
    pyu_printer *printer = frame->printer;
    uint64_t tuple = 0;
    pyu_sequence names;
    if (!pyu_has(names_field))
        return true;
    if (!pyu_peek_field(printer, code, names_field, &tuple) ||
        !pyu_locate_tuple(printer, tuple, &names))
        return false;
    for (uint64_t i = 0; i < pyu_min(names.count, PYU_SCANNED_ENTRIES); i++) {
        uint64_t name = 0;
        uint64_t object = 0;
        if (!pyu_peek_item(printer, &names, i, &name) ||
            !pyu_peek(printer, frame->slot, &object, sizeof object) ||
            (kinds && !pyu_peek(printer, kinds + i, &kind, 1)))
            return false;
        frame->slot += sizeof object;
        object &= ~(uint64_t)printer->layout->ref_tag_mask;
        if (frame->is_namespace && (kind & CO_FAST_FREE)) /* a class body only passes it on */
            continue;
        if ((object && (kind & (CO_FAST_CELL | CO_FAST_FREE)) && !open_cell(printer, &object)) ||
            !add_variable(frame, name, object))
            return false;
    }
    return true;
}

static bool add_namespace(frame_reading *frame, uint64_t address) {
    pyu_printer *printer = frame->printer;
    uint64_t dict = 0;
    pyu_ordered_items cursor = {0};
    if (!pyu_peek_field(printer, address, printer->layout->frame_namespace, &dict) ||
        !pyu_dict_items(printer->objects, dict, &cursor.items, &printer->error) ||
        !pyu_order_items(printer, &cursor))
        return false;
    for (;;) {
        uint64_t name = 0;
        uint64_t object = 0;
        if (!pyu_next_in_order(printer, &cursor, &name, &object))
            return false;
        if (!name)
            return true;
        if (!add_variable(frame, name, object))
            return false;
    }
}

static bool add_variables(frame_reading *frame, uint64_t address) {
    pyu_printer *printer = frame->printer;
    const pyu_layout *layout = printer->layout;
    uint64_t code = 0;
    uint64_t kinds = 0;
    uint64_t kind_count = 0;
    uint32_t flags = 0;
    if (!check_budget(frame->locals) ||
        !pyu_peek_field(printer, address, layout->frame_code, &code))
        return false;
    code &= ~(uint64_t)layout->ref_tag_mask;
    if (!pyu_peek(printer, code + (uint64_t)layout->code_flags, &flags, sizeof flags) ||
        !pyu_peek_field(printer, code, layout->code_local_kinds, &kinds) ||
        (kinds && !pyu_locate_bytes(printer->objects, kinds, &kinds, &kind_count,
                                    "the table of variables", &printer->error)))
        return false;
    frame->is_namespace = !(flags & CO_OPTIMIZED);
    frame->slot = address + (uint64_t)layout->frame_locals;
    /* The first value of a name stands: a comprehension's variable hides the module's. */
    return add_slots(frame, code, layout->code_local_names, kinds, 0) &&
           (!frame->is_namespace || add_namespace(frame, address)) &&
           add_slots(frame, code, layout->code_cell_names, 0, CO_FAST_CELL) &&
           add_slots(frame, code, layout->code_free_names, 0, CO_FAST_FREE);
}

static void drop_unbound(pyu_variables *variables, size_t first) {
    size_t kept = first;
    for (size_t i = first; i < variables->count; i++) {
        if (variables->items[i].value != PYU_NONE)
            variables->items[kept++] = variables->items[i];
    }
    variables->count = kept;
}

bool pyu_locals_add_frame(pyu_locals *locals, uint64_t address, uint32_t number, pyu_error *error) {
    if (!locals->printer &&
        !pyu_printer_create(locals->objects, locals->interpreter, &locals->printer, error))
        return false;
    frame_reading frame = {locals, locals->printer, number, .first = locals->variables.count};
    bool is_whole = add_variables(&frame, address);
    drop_unbound(&locals->variables, frame.first);
    if (is_whole)
        return true;
    const pyu_error *problem = &locals->printer->error;
    if (pyu_error_is_fatal(problem)) {
        *error = *problem;
        return false;
    }
    pyu_variable note = {.frame = number, .name = PYU_NONE};
    return pyu_intern_string(locals->interner, problem->message, strlen(problem->message),
                             &note.value, error) &&
           (PYU_PUSH(locals->variables, note) || PYU_FAIL_MEMORY(error));
}

pyu_variables pyu_locals_take(pyu_locals *locals) {
    pyu_variables taken = locals->variables;
    locals->variables = (pyu_variables){0};
    locals->spent_before += locals->spent;
    locals->spent = 0;
    return taken;
}

void pyu_locals_free(pyu_locals *locals) {
    pyu_printer_destroy(locals->printer);
    pyu_map_clear(&locals->texts);
    free(locals->scratch.items);
    free(locals->variables.items);
}
