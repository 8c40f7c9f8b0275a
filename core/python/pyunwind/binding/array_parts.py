"""Reads NumPy's arrays and scalars in a stopped target."""

from __future__ import annotations

import enum
from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_double,
    c_int,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)

from pyunwind.binding import structs
from pyunwind.binding.library import Function


class ArrayForm(enum.IntEnum):
    NONE = 0
    NDARRAY = 1
    SCALAR = 2


class ArrayInfo(Structure):
    _fields_ = (
        ("data", c_uint64),
        ("axes", POINTER(c_uint64)),
        ("dimensions", c_size_t),
        ("item_size", c_uint64),
        ("dtype", c_uint64),
        ("form", c_int),
        ("kind", c_uint32),
    )


class Element(Structure):
    _fields_ = (("word", c_uint64), ("real", c_double), ("imaginary", c_double))


def _reader(name: str, *parameters: object) -> Function:
    start, end = (c_void_p, c_uint64), (c_void_p, POINTER(structs.Error))
    return Function(f"pyu_inspector_{name}", c_bool, *start, *parameters, *end)


read_array = _reader("read_array")
read_element = _reader("read_element", c_uint64)
read_view_text = _reader("read_view_text", c_uint64, c_void_p, c_size_t, c_int)
