/* What looking up an attribute needs: a class's own dict, and the members that C code declares. */
#ifndef PYU_OBJECTS_DESCRIPTORS_H
#define PYU_OBJECTS_DESCRIPTORS_H

#include "objects/object_reader.h"

/* From 3.12 each interpreter keeps the dicts of the built-in types. They are all alike. */
bool pyu_find_class_dict(pyu_object_reader *objects, uint64_t interpreter, uint64_t type,
                         uint64_t *dict, pyu_error *error);
/* What a member descriptor, such as one of __slots__, gives for this object. */
bool pyu_read_declared_member(pyu_object_reader *objects, uint64_t descriptor, uint64_t object,
                              pyu_member *member, pyu_error *error);

#endif
