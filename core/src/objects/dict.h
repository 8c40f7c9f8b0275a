/* Dicts, and the attributes of modules and instances. */
#ifndef PYU_OBJECTS_DICT_H
#define PYU_OBJECTS_DICT_H

#include "objects/object_reader.h"

/* A cursor over the items of a dict or of an instance's __dict__, in the order of insertion. */
typedef struct pyu_items {
    uint64_t count,
        next; /* of entries, some of which may be empty; lower `count` to bound a walk */
    uint64_t entries, capacity;
    uint64_t values; /* 0 unless the values lie apart from the keys */
    uint64_t order;  /* 0, or the address of one byte for each item, which gives its entry */
    int32_t order_step;
    uint32_t entry_size;
} pyu_items;

bool pyu_dict_items(pyu_object_reader *objects, uint64_t dict, pyu_items *items, pyu_error *error);
/* There are no items if the object has no __dict__. */
bool pyu_attribute_items(pyu_object_reader *objects, uint64_t object, pyu_items *items,
                         pyu_error *error);
/* `*key` is 0 after the last item. */
bool pyu_items_next(pyu_object_reader *objects, pyu_items *items, uint64_t *key, uint64_t *value,
                    pyu_error *error);

/* These leave `*value` 0 if the name is absent, or if the container's address is 0. */
bool pyu_dict_get(pyu_object_reader *objects, uint64_t dict, const char *name, uint64_t *value,
                  pyu_error *error);
bool pyu_attribute_get(pyu_object_reader *objects, uint64_t object, const char *name,
                       uint64_t *value, pyu_error *error);
/* A name in the class's own __dict__. */
bool pyu_class_get(pyu_object_reader *objects, uint64_t type, const char *name, uint64_t *value,
                   pyu_error *error);
/* sys.modules[name] of an interpreter. */
bool pyu_module_get(pyu_object_reader *objects, uint64_t interpreter, const char *name,
                    uint64_t *module, pyu_error *error);

#endif
