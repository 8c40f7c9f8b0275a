/* Whether a pointer that C code holds, which may be stale or never set, leads to an object. */
#include "objects/classifier.h"
#include "unwind/inspector.h"

bool pyu_inspector_is_object(pyu_inspector *inspector, uint64_t address, bool *is_object,
                             pyu_error *error) {
    pyu_object_reader *objects = &inspector->objects;
    int32_t offset = objects->layout->object_references;
    pyu_classifier classifier = pyu_classifier_open(objects, pyu_main_interpreter(inspector));
    pyu_class class;
    uint64_t references = 1; /* a free-threaded build has no one count */
    bool ok = pyu_class_of(&classifier, address, &class, error) &&
              (!pyu_has(offset) || pyu_read_member(objects, address, offset, &references, error));
    pyu_classifier_free(&classifier);
    *is_object = ok && pyu_is_live_count(references);
    return ok || !pyu_error_is_fatal(error);
}
