/* The types that libraries define. A row here and a function pyu_put_NAME in repr/ add one.
 *
 *   PYU_LIBRARY_TYPE(CONSTANT, NAME, name, {home}, other members of pyu_library_info)
 */
PYU_LIBRARY_TYPE(RANGE, range, "range", {"builtins", "range"}, .size = 32)
PYU_LIBRARY_TYPE(SLICE, slice, "slice", {"builtins", "slice"}, .size = 24)
#include "objects/numpy_types.inc"
#undef PYU_LIBRARY_TYPE
