#include "repr/locals.h"

#include "objects/str.h"
#include "objects/variables.h"
#include "repr/printer.h"

enum { MAX_VARIABLES = 1000, MAX_STACK_MIB = 4, MAX_TOTAL_MIB = 64, VARIABLE_OVERHEAD = 8 };

typedef struct frame_listing {
    pyu_locals *locals;
    uint32_t number;
    size_t first; /* its first variable */
} frame_listing;

static bool intern_scratch(pyu_locals *locals, uint32_t *index, pyu_error *error) {
    const void *text = locals->scratch.count ? (const void *)locals->scratch.items : "";
    return pyu_intern_string(locals->interner, text, locals->scratch.count, index, error);
}

static size_t string_size(const pyu_interner *interner, uint32_t index) {
    pyu_catalog catalog = pyu_interner_catalog(interner);
    return catalog.string_starts[index + 1] - catalog.string_starts[index];
}

static bool intern_value(pyu_locals *locals, uint64_t object, uint32_t *index, pyu_error *error) {
    *index = pyu_map_get(&locals->texts, object, 0);
    locals->scratch.count = 0;
    return *index != PYU_NONE ||
           (pyu_print_value(locals->printer, object, &locals->scratch, error) &&
            intern_scratch(locals, index, error) &&
            (pyu_map_put(&locals->texts, object, 0, *index) || PYU_FAIL_MEMORY(error)));
}

/* The compiler's own: a comprehension's ".0", and the likes of __builtins__ in a namespace. */
static bool is_implicit(const pyu_bytes *name, bool in_namespace) {
    return (name->count > 0 && name->items[0] == '.') ||
           (in_namespace && name->count > 4 && memcmp(name->items, "__", 2) == 0 &&
            memcmp(name->items + name->count - 2, "__", 2) == 0);
}

static bool check_budget(const pyu_locals *locals, pyu_error *error) {
    if ((locals->spent_before + locals->spent) >> 20 >= MAX_TOTAL_MIB)
        return PYU_FAIL(error, PYU_LIMIT, 0, "all stacks' variables are past the limit of %d MiB",
                        MAX_TOTAL_MIB);
    return locals->spent >> 20 < MAX_STACK_MIB ||
           PYU_FAIL(error, PYU_LIMIT, 0, "this stack's variables are past the limit of %d MiB",
                    MAX_STACK_MIB);
}

/* An unbound variable keeps its place for now, since its name may come again with a value. */
static bool add_variable(void *context, const pyu_frame_variable *found, pyu_error *error) {
    const frame_listing *frame = context;
    pyu_locals *locals = frame->locals;
    pyu_variables *all = &locals->variables;
    pyu_variable variable = {.frame = frame->number, .value = PYU_NONE};
    pyu_str str;
    locals->scratch.count = 0;
    if (!check_budget(locals, error) ||
        !pyu_locate_str(locals->objects, found->name, &str, "a name", error) ||
        !pyu_read_str(locals->objects, &str, pyu_min(str.length, PYU_TEXT_CHARACTERS),
                      &locals->scratch, "a name", error))
        return false;
    if (is_implicit(&locals->scratch, found->in_namespace))
        return true;
    if (!intern_scratch(locals, &variable.name, error))
        return false;
    size_t at = frame->first;
    while (at < all->count && all->items[at].name != variable.name)
        at++;
    if (at - frame->first >= MAX_VARIABLES)
        return PYU_FAIL(error, PYU_LIMIT, 0, "the frame has more than %d variables", MAX_VARIABLES);
    if (at == all->count && !PYU_PUSH(*all, variable))
        return PYU_FAIL_MEMORY(error);
    if (!found->value || all->items[at].value != PYU_NONE)
        return true;
    if (!intern_value(locals, found->value, &all->items[at].value, error))
        return false;
    locals->spent += VARIABLE_OVERHEAD + string_size(locals->interner, variable.name) +
                     string_size(locals->interner, all->items[at].value);
    return true;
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
    frame_listing frame = {locals, number, .first = locals->variables.count};
    pyu_classifier *classifier = &locals->printer->classifier;
    pyu_error problem;
    bool is_whole = check_budget(locals, &problem) &&
                    pyu_visit_variables(classifier, address, add_variable, &frame, &problem);
    drop_unbound(&locals->variables, frame.first);
    if (is_whole)
        return true;
    if (pyu_error_is_fatal(&problem)) {
        *error = problem;
        return false;
    }
    pyu_variable note = {.frame = number, .name = PYU_NONE};
    return pyu_intern_string(locals->interner, problem.message, strlen(problem.message),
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
