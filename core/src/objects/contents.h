/* The contents of built-in objects, in forms that no version changes. pyu_part lists them. */
#ifndef PYU_OBJECTS_CONTENTS_H
#define PYU_OBJECTS_CONTENTS_H

#include "objects/classifier.h"

/* Appends `count` units from `first` on, or as many as there are. `*length` counts them all. */
bool pyu_copy_contents(pyu_classifier *classifier, uint64_t object, pyu_part part, uint64_t first,
                       uint64_t count, pyu_bytes *out, uint64_t *length, pyu_error *error);
/* As pyu_inspector_find_name. */
bool pyu_find_name(pyu_classifier *classifier, uint64_t object, pyu_part part, const char *name,
                   size_t size, uint64_t *value, pyu_error *error);

#endif
