/* The types that libraries define. A row here and a function pyu_put_NAME in repr/ add one.
 *
 *   PYU_LIBRARY_TYPE(CONSTANT, NAME, name, {home}, other members of pyu_library_info)
 */
PYU_LIBRARY_TYPE(RANGE, range, "range", {"builtins", "range"}, .size = 32)
PYU_LIBRARY_TYPE(SLICE, slice, "slice", {"builtins", "slice"}, .size = 24)
PYU_LIBRARY_TYPE(MEMORY_VIEW, memory_view, "memoryview", {"builtins", "memoryview"}, .size = 120)
PYU_LIBRARY_TYPE(OS_ERROR, exception, "OSError", {"builtins", "OSError"}, .size = 88,
                 .has_c_subclasses = true)
PYU_LIBRARY_TYPE(METHOD, method, "method", {"types", "MethodType"}, .size = 16)
PYU_LIBRARY_TYPE(GENERATOR, generator, "generator", {"_collections_abc", "generator"}, .size = 40)
PYU_LIBRARY_TYPE(COROUTINE, generator, "coroutine", {"_collections_abc", "coroutine"}, .size = 40)
PYU_LIBRARY_TYPE(ASYNC_GENERATOR, generator, "async_generator",
                 {"_collections_abc", "async_generator"}, .size = 40)
PYU_LIBRARY_TYPE(PARTIAL, partial, "functools.partial", {"_functools", "partial"}, .size = 24)
PYU_LIBRARY_TYPE(WEAK_REFERENCE, weak_reference, "weakref.ReferenceType",
                 {"_weakref", "ReferenceType"}, .size = 40, .old_name = "weakref")
PYU_LIBRARY_TYPE(WEAK_PROXY, weak_reference, "weakref.ProxyType", {"_weakref", "ProxyType"},
                 .size = 40, .old_name = "weakproxy")
PYU_LIBRARY_TYPE(WEAK_CALLABLE, weak_reference, "weakref.CallableProxyType",
                 {"_weakref", "CallableProxyType"}, .size = 40, .old_name = "weakcallableproxy")

PYU_LIBRARY_TYPE(DATE, date, "datetime.date", {"_datetime", "date"}, .size = 16)
PYU_LIBRARY_TYPE(TIME, time, "datetime.time", {"_datetime", "time"}, .size = 24)
PYU_LIBRARY_TYPE(DATETIME, datetime, "datetime.datetime", {"_datetime", "datetime"}, .size = 32)
PYU_LIBRARY_TYPE(TIMEDELTA, timedelta, "datetime.timedelta", {"_datetime", "timedelta"}, .size = 24)
PYU_LIBRARY_TYPE(TIMEZONE, timezone, "datetime.timezone", {"_datetime", "timezone"}, .size = 16)
PYU_LIBRARY_TYPE(ZONE_INFO, zone_info, "zoneinfo.ZoneInfo", {"_zoneinfo", "ZoneInfo"}, .size = 16)

PYU_LIBRARY_TYPE(DECIMAL, decimal, "decimal.Decimal", {"_decimal", "Decimal"}, .size = 56)
PYU_LIBRARY_TYPE(FRACTION, fraction, "fractions.Fraction", {"fractions", "Fraction"})
PYU_LIBRARY_TYPE(UUID, uuid, "uuid.UUID", {"uuid", "UUID"})
PYU_LIBRARY_TYPE(ENUM, enum, "enum.EnumType", {"enum", "EnumType"}, .is_metaclass = true)
PYU_LIBRARY_TYPE(OLD_ENUM, enum, "enum.EnumMeta", {"enum", "EnumMeta"}, .is_metaclass = true)
PYU_LIBRARY_TYPE(PATTERN, pattern, "re.Pattern", {"re", "Pattern"}, .size = 80)
PYU_LIBRARY_TYPE(PATH, path, "pathlib.PosixPath", {"pathlib", "PosixPath"})
PYU_LIBRARY_TYPE(PURE_PATH, path, "pathlib.PurePosixPath", {"pathlib", "PurePosixPath"})

PYU_LIBRARY_TYPE(DEQUE, deque, "collections.deque", {"_collections", "deque"}, .size = 56)
PYU_LIBRARY_TYPE(ORDERED_DICT, ordered_dict, "collections.OrderedDict",
                 {"_collections", "OrderedDict"}, .size = 96, .has_c_subclasses = true)
PYU_LIBRARY_TYPE(DEFAULT_DICT, default_dict, "collections.defaultdict",
                 {"_collections", "defaultdict"}, .size = 40)
PYU_LIBRARY_TYPE(ARRAY, array, "array.array", {"array", "array"}, .size = 32)

PYU_LIBRARY_TYPE(SOCKET, socket, "_socket.socket", {"_socket", "socket"}, .size = 16)
PYU_LIBRARY_TYPE(RAW_FILE, raw_file, "_io.FileIO", {"_io", "FileIO"}, .size = 8)
PYU_LIBRARY_TYPE(BUFFERED_READER, buffered_file, "_io.BufferedReader", {"_io", "BufferedReader"},
                 .size = 8)
PYU_LIBRARY_TYPE(BUFFERED_WRITER, buffered_file, "_io.BufferedWriter", {"_io", "BufferedWriter"},
                 .size = 8)
PYU_LIBRARY_TYPE(BUFFERED_RANDOM, buffered_file, "_io.BufferedRandom", {"_io", "BufferedRandom"},
                 .size = 8)
PYU_LIBRARY_TYPE(TEXT_FILE, text_file, "_io.TextIOWrapper", {"_io", "TextIOWrapper"}, .size = 32)

#include "objects/numpy_types.inc"
#undef PYU_LIBRARY_TYPE
