#include "analysis/task_callbacks.h"

#include "analysis/with_blocks.h"
#include "objects/containers.h"
#include "objects/str.h"

enum { MAX_FREE_VARIABLES = 256, PARTIAL_FUNCTION = 0, PARTIAL_ARGUMENTS = 8 };

static const char CALLBACK[] = "the callback";

/* A core may lack the names of built-in types, so their sizes tell. */
static bool is_function_type(const pyu_layout *layout, const pyu_type *type) {
    return !(type->flags & PYU_TYPE_HEAP) && !type->item_size &&
           type->basic_size == layout->aio_function_size;
}

static bool read_method(pyu_task_graph *graph, uint64_t method, pyu_callback *callback,
                        pyu_error *error) {
    uint64_t function = 0;
    pyu_type type;
    if (!pyu_task_word(graph, method, graph->layout->method_function, &function, CALLBACK, error) ||
        !pyu_read_type_of(graph->objects, function, &type, error))
        return !pyu_error_is_fatal(error); /* it only had the size of a method */
    callback->function = is_function_type(graph->layout, &type) ? function : 0;
    return true;
}

bool pyu_read_callback(pyu_task_graph *graph, uint64_t object, pyu_callback *callback,
                       pyu_error *error) {
    const pyu_layout *layout = graph->layout;
    int32_t header = layout->aio_header;
    pyu_type type;
    *callback = (pyu_callback){0};
    if (!pyu_task_check_work(graph, object, error) ||
        !pyu_read_type_of(graph->objects, object, &type, error))
        return false;
    if (type.address == graph->classes.partial)
        return pyu_task_word(graph, object, header + PARTIAL_FUNCTION, &callback->wrapped, CALLBACK,
                             error) &&
               pyu_task_word(graph, object, header + PARTIAL_ARGUMENTS, &callback->arguments,
                             CALLBACK, error);
    if (is_function_type(layout, &type)) {
        callback->function = object;
        return true;
    }
    if (!(type.flags & PYU_TYPE_HEAP) && !type.item_size && type.basic_size == header + 8) {
        /* Before 3.10 a task is woken by a wrapper that holds nothing else. */
        uint64_t task = 0;
        bool ok = pyu_task_word(graph, object, header, &task, CALLBACK, error);
        callback->owner = pyu_map_get(&graph->by_address, task, 0) != PYU_NONE ? task : 0;
        return ok;
    }
    return pyu_read_bound_self(graph->objects, object, &callback->owner, error) &&
           (!callback->owner || type.basic_size != layout->aio_bound_method_size ||
            read_method(graph, object, callback, error));
}

static bool locate_cells(pyu_task_graph *graph, uint64_t function, pyu_sequence *cells,
                         pyu_error *error) {
    return pyu_locate_tuple_member(graph->objects, function, graph->layout->aio_closure, cells,
                                   error) &&
           (cells->count <= MAX_FREE_VARIABLES ||
            PYU_FAIL(error, PYU_LIMIT, function, "a callback has more than %d free variables",
                     MAX_FREE_VARIABLES));
}

static bool read_cell(pyu_task_graph *graph, const pyu_sequence *cells, uint64_t index,
                      uint64_t *value, pyu_error *error) {
    return pyu_sequence_item(graph->objects, cells, index, value, error) &&
           pyu_task_word(graph, *value, graph->layout->cell_contents, value, CALLBACK, error);
}

bool pyu_read_free_variable(pyu_task_graph *graph, uint64_t function, const char *name,
                            uint64_t *value, pyu_error *error) {
    pyu_object_reader *objects = graph->objects;
    const pyu_layout *layout = graph->layout;
    /* From 3.11 their names are the last of all the code's variables. */
    int32_t field =
        pyu_has(layout->code_free_names) ? layout->code_free_names : layout->code_local_names;
    uint64_t code = 0;
    pyu_sequence cells, names;
    *value = 0;
    if (!locate_cells(graph, function, &cells, error) ||
        !pyu_task_word(graph, function, layout->function_code, &code, CALLBACK, error) ||
        !pyu_locate_tuple_member(objects, code, field, &names, error))
        return false;
    if (names.count < cells.count)
        return pyu_fail_corrupt(error, CALLBACK, function, "disagrees with its code");
    for (uint64_t i = 0; i < cells.count; i++) {
        uint64_t text = 0;
        bool is_equal = false;
        if (!pyu_sequence_item(objects, &names, names.count - cells.count + i, &text, error) ||
            !pyu_str_equals(objects, text, name, &is_equal, error))
            return false;
        if (is_equal)
            return read_cell(graph, &cells, i, value, error);
    }
    return true;
}

bool pyu_read_closure(pyu_task_graph *graph, uint64_t function, pyu_addresses *values,
                      pyu_error *error) {
    pyu_sequence cells;
    if (!locate_cells(graph, function, &cells, error))
        return false;
    for (uint64_t i = 0; i < cells.count; i++) {
        uint64_t value = 0;
        if (!read_cell(graph, &cells, i, &value, error))
            return false;
        if (value && !PYU_PUSH(*values, value))
            return PYU_FAIL_MEMORY(error);
    }
    return true;
}
