#include "sampler/task_libraries.h"

#include "objects/dict.h"

static const struct {
    pyu_task_kind kind;
    const char *module;
} LIBRARIES[] = {{PYU_TASK_TRIO, "trio._core._run"}, {PYU_TASK_GREENLET, "greenlet._greenlet"}};

/* A new module takes the next entry of the table, or else gets a new table made. */
static bool read_stamp(pyu_object_reader *objects, const pyu_thread_list *list, uint64_t *stamp,
                       pyu_error *error) {
    for (size_t i = 0; i < list->interpreters.count; i++) {
        uint64_t modules = 0;
        pyu_items items;
        if (!pyu_read_field(objects, list->interpreters.items[i].address,
                            objects->layout->interp_modules, &modules, "the interpreter", error) ||
            !pyu_dict_items(objects, modules, &items, error))
            return false;
        *stamp += items.entries + items.count;
    }
    return true;
}

static bool search(pyu_task_libraries *libraries, pyu_object_reader *objects, uint64_t interpreter,
                   pyu_error *error) {
    for (size_t i = 0; i < PYU_COUNT_OF(LIBRARIES); i++) {
        uint64_t bit = UINT64_C(1) << LIBRARIES[i].kind, module = 0;
        if (!(libraries->kinds & bit) &&
            !pyu_module_get(objects, interpreter, LIBRARIES[i].module, &module, error))
            return false;
        libraries->kinds |= module ? bit : 0;
    }
    return true;
}

bool pyu_task_libraries_update(pyu_task_libraries *libraries, pyu_object_reader *objects,
                               const pyu_thread_list *list, pyu_error *error) {
    uint64_t stamp = 0;
    bool ok = read_stamp(objects, list, &stamp, error);
    for (size_t i = 0; ok && stamp != libraries->stamp && i < list->interpreters.count; i++)
        ok = search(libraries, objects, list->interpreters.items[i].address, error);
    if (ok)
        libraries->stamp = stamp;
    return ok || !pyu_error_is_fatal(error);
}
