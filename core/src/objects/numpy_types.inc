/* The rows of library_types.inc for NumPy and pandas. */
PYU_LIBRARY_TYPE(NUMPY_ARRAY, numpy_array, "numpy.ndarray", {"numpy", "ndarray"}, .size = 64)
PYU_LIBRARY_TYPE(NUMPY_DTYPE, numpy_dtype, "numpy.dtype", {"numpy", "dtype"}, .size = 72,
                 .has_c_subclasses = true)
PYU_LIBRARY_TYPE(NUMPY_BOOL, numpy_scalar, "numpy.bool", {"numpy", "bool_"}, .size = 8,
                 .old_name = "numpy.bool_")
#define PYU_NUMPY_SCALAR(constant, name, bytes)                                                    \
    PYU_LIBRARY_TYPE(NUMPY_##constant, numpy_scalar, "numpy." name, {"numpy", name}, .size = (bytes))
PYU_NUMPY_SCALAR(INT8, "int8", 8)
PYU_NUMPY_SCALAR(UINT8, "uint8", 8)
PYU_NUMPY_SCALAR(INT16, "int16", 8)
PYU_NUMPY_SCALAR(UINT16, "uint16", 8)
PYU_NUMPY_SCALAR(INT32, "int32", 8)
PYU_NUMPY_SCALAR(UINT32, "uint32", 8)
PYU_NUMPY_SCALAR(INT64, "int64", 8)
PYU_NUMPY_SCALAR(UINT64, "uint64", 8)
PYU_NUMPY_SCALAR(LONGLONG, "longlong", 8)
PYU_NUMPY_SCALAR(ULONGLONG, "ulonglong", 8)
PYU_NUMPY_SCALAR(FLOAT16, "float16", 8)
PYU_NUMPY_SCALAR(FLOAT32, "float32", 8)
PYU_NUMPY_SCALAR(FLOAT64, "float64", 8)
PYU_NUMPY_SCALAR(COMPLEX64, "complex64", 8)
PYU_NUMPY_SCALAR(COMPLEX128, "complex128", 16)
PYU_NUMPY_SCALAR(DATETIME64, "datetime64", 16)
PYU_NUMPY_SCALAR(TIMEDELTA64, "timedelta64", 16)
#undef PYU_NUMPY_SCALAR
PYU_LIBRARY_TYPE(PANDAS_FRAME, pandas_frame, "pandas.DataFrame", {"pandas", "DataFrame"})
PYU_LIBRARY_TYPE(PANDAS_SERIES, pandas_series, "pandas.Series", {"pandas", "Series"})
PYU_LIBRARY_TYPE(PANDAS_INDEX, pandas_part, "pandas.Index", {"pandas", "Index"})
PYU_LIBRARY_TYPE(PANDAS_MANAGER, pandas_part, "pandas._libs.internals.BlockManager",
                 {"pandas._libs.internals", "BlockManager"}, .size = 24)
PYU_LIBRARY_TYPE(PANDAS_BACKED, pandas_part, "pandas._libs.arrays.NDArrayBacked",
                 {"pandas._libs.arrays", "NDArrayBacked"}, .size = 24)
