/* The built-in types whose layout is known. A row here and a function pyu_put_NAME in repr/ add one.
 *
 *   PYU_KIND(CONSTANT, NAME, members of pyu_kind_info)
 */
PYU_KIND(INSTANCE, instance, .name = NULL) /* none of the others */
PYU_KIND(INT, int, .flag = PYU_TYPE_INT, .has_literal = true)
PYU_KIND(LIST, list, .flag = PYU_TYPE_LIST, .has_literal = true)
PYU_KIND(TUPLE, tuple, .flag = PYU_TYPE_TUPLE)
PYU_KIND(BYTES, bytes, .flag = PYU_TYPE_BYTES, .has_literal = true)
PYU_KIND(STR, str, .flag = PYU_TYPE_STR, .has_literal = true)
PYU_KIND(DICT, dict, .flag = PYU_TYPE_DICT, .has_literal = true)
PYU_KIND(EXCEPTION, exception, .flag = PYU_TYPE_EXCEPTION)
PYU_KIND(CLASS, class, .flag = PYU_TYPE_CLASS)
PYU_KIND(BOOL, bool, .name = "bool")
PYU_KIND(FLOAT, float, .name = "float", .has_literal = true)
PYU_KIND(COMPLEX, complex, .name = "complex", .has_literal = true)
PYU_KIND(BYTEARRAY, bytearray, .name = "bytearray")
PYU_KIND(SET, set, .name = "set")
PYU_KIND(FROZENSET, set, .name = "frozenset")
PYU_KIND(METHOD, method, .name = "method")
PYU_KIND(NONE, singleton, .name = "NoneType", .example = {"builtins", "None"})
PYU_KIND(ELLIPSIS, singleton, .name = "ellipsis", .example = {"builtins", "Ellipsis"})
PYU_KIND(NOT_IMPLEMENTED, singleton, .name = "NotImplementedType",
         .example = {"builtins", "NotImplemented"})
PYU_KIND(BUILTIN, builtin, .name = "builtin_function_or_method", .example = {"sys", "getrefcount"})
PYU_KIND(FUNCTION, function, .name = "function", .example = {"_frozen_importlib", "_find_and_load"})
PYU_KIND(MODULE, module, .name = "module", .example = {"builtins", NULL})
#undef PYU_KIND
