/* The inspector's readers of single objects. */
#include "discovery/runtime.h"
#include "objects/contents.h"
#include "objects/descriptors.h"
#include "objects/string_hash.h"
#include "repr/printer.h"
#include "unwind/inspector.h"

bool pyu_inspector_open_printer(pyu_inspector *inspector, pyu_error *error) {
    return inspector->printer ||
           pyu_printer_create(&inspector->objects, pyu_main_interpreter(inspector),
                              &inspector->printer, error);
}

bool pyu_inspector_read_contents(pyu_inspector *inspector, uint64_t object, pyu_part part,
                                 uint64_t first, uint64_t count, pyu_contents *contents,
                                 pyu_error *error) {
    pyu_bytes *out = &inspector->contents;
    uint64_t length = 1;
    out->count = 0;
    bool ok = pyu_inspector_open_printer(inspector, error);
    if (ok && part == PYU_PART_FULL_TEXT)
        ok = pyu_print_full_value(inspector->printer, object, out, error);
    else if (ok && part == PYU_PART_TEXT)
        ok = pyu_print_value(inspector->printer, object, out, error);
    else if (ok)
        ok = pyu_copy_contents(&inspector->printer->classifier, object, part, first, count, out,
                               &length, error);
    *contents = (pyu_contents){.data = out->items, .size = out->count, .length = length};
    return ok;
}

bool pyu_inspector_find_name(pyu_inspector *inspector, uint64_t object, pyu_part part,
                             const char *name, size_t size, uint64_t *value, pyu_error *error) {
    *value = 0;
    return pyu_inspector_open_printer(inspector, error) &&
           pyu_find_name(&inspector->printer->classifier, object, part, name, size, value, error);
}

bool pyu_inspector_find_variable(pyu_inspector *inspector, uint64_t frame, const char *name,
                                 uint64_t *object, pyu_error *error) {
    bool ok = pyu_inspector_find_name(inspector, frame, PYU_PART_VARIABLES, name, strlen(name),
                                      object, error);
    if (*object == PYU_UNBOUND)
        *object = 0;
    return ok;
}

bool pyu_inspector_find_module(pyu_inspector *inspector, size_t thread, const char *name,
                               uint64_t *module, pyu_error *error) {
    const pyu_thread_list *list = &inspector->list;
    uint64_t interpreter = pyu_main_interpreter(inspector);
    if (thread < list->threads.count)
        interpreter = list->interpreters.items[list->threads.items[thread].interpreter].address;
    return pyu_module_get(&inspector->objects, interpreter, name, module, error);
}

bool pyu_inspector_find_hash(pyu_inspector *inspector, uint64_t object, pyu_part part,
                             uint64_t hash, pyu_contents *contents, pyu_error *error) {
    pyu_addresses *found = &inspector->candidates;
    found->count = 0;
    bool ok = part == PYU_PART_SET
                  ? pyu_probe_set(&inspector->objects, object, hash, found, error)
                  : pyu_probe_dict(&inspector->objects, object, hash, found, error);
    *contents = (pyu_contents){.data = found->items,
                               .size = found->count * sizeof *found->items,
                               .length = part == PYU_PART_SET ? found->count : found->count / 2};
    return ok;
}

bool pyu_inspector_find_hash_key(pyu_inspector *inspector, pyu_hash_key *key, pyu_error *error) {
    uint64_t secret = pyu_find_symbol(inspector->objects.reader.target, "_Py_HashSecret");
    return pyu_find_hash_key(&inspector->objects, pyu_main_interpreter(inspector), secret, key,
                             error);
}

bool pyu_inspector_read_field(pyu_inspector *inspector, uint64_t object, pyu_field field,
                              uint64_t *word, pyu_error *error) {
    const pyu_layout *layout = inspector->objects.layout;
    const int32_t offsets[] = {
        [PYU_FIELD_TYPE] = layout->object_type,
        [PYU_FIELD_GLOBALS] = layout->frame_globals,
        [PYU_FIELD_BUILTINS] = layout->frame_builtins,
        [PYU_FIELD_BASES] = layout->type_bases,
        [PYU_FIELD_ARGS] = layout->exception_args,
        [PYU_FIELD_CAUSE] = layout->exception_cause,
        [PYU_FIELD_CONTEXT] = layout->exception_context,
        [PYU_FIELD_TRACEBACK] = layout->exception_traceback,
        [PYU_FIELD_FUNCTION_NAME] = layout->function_short_name,
        [PYU_FIELD_FUNCTION_QUALIFIED_NAME] = layout->function_name,
        [PYU_FIELD_DEFAULTS] = layout->function_defaults,
        [PYU_FIELD_CELL_CONTENTS] = layout->cell_contents,
        [PYU_FIELD_TUPLE_INDEX] = layout->object_type + (int32_t)sizeof object,
    };
    if ((size_t)field >= PYU_COUNT_OF(offsets))
        return PYU_FAIL(error, PYU_BAD_ARGUMENT, 0, "there is no such field");
    return pyu_read_member(&inspector->objects, object, offsets[field], word, error);
}

bool pyu_inspector_read_class(pyu_inspector *inspector, uint64_t type, pyu_class_info *info,
                              pyu_error *error) {
    pyu_object_reader *objects = &inspector->objects;
    pyu_type read;
    pyu_type metatype;
    if (!pyu_read_type(objects, type, &read, error) ||
        !pyu_read_type_of(objects, type, &metatype, error))
        return false;
    *info = (pyu_class_info){.is_static = !(read.flags & PYU_TYPE_HEAP)};
    return ((metatype.flags & PYU_TYPE_CLASS) ||
            pyu_fail_corrupt(error, "the type", type, "is not a type")) &&
           pyu_read_member(objects, type, objects->layout->type_mro, &info->mro, error) &&
           pyu_read_member(objects, type, objects->layout->type_getattro, &info->getter, error);
}

bool pyu_inspector_read_member(pyu_inspector *inspector, uint64_t descriptor, uint64_t object,
                               pyu_member *member, pyu_error *error) {
    return pyu_read_declared_member(&inspector->objects, descriptor, object, member, error);
}
