"""Reads what code objects tell of their source."""

from __future__ import annotations

import ctypes
import struct
from ctypes import POINTER, Structure, byref, c_bool, c_int32, c_size_t, c_void_p
from typing import Mapping

from pyunwind.binding import structs
from pyunwind.binding.catalog import phrase, records
from pyunwind.binding.library import Function
from pyunwind.binding.runtime import Runtime
from pyunwind.model import CodeOutline, Location, Span


class _Outline(Structure):
    _fields_ = (
        ("first_line", c_int32),
        ("last_line", c_int32),
        ("names", c_void_p),
        ("names_size", c_size_t),
        ("constants", c_void_p),
        ("constants_size", c_size_t),
        ("spans", c_void_p),
        ("span_count", c_size_t),
    )


_CODE_LINE = struct.Struct("Qi4x")
_SPAN_FORMAT = "iii"
_take = Function(
    "pyu_outlines_take",
    c_bool,
    c_void_p,
    c_void_p,
    c_size_t,
    POINTER(c_void_p),
    POINTER(structs.Error),
)
_get = Function("pyu_outlines_get", POINTER(_Outline), c_void_p, c_size_t)
_destroy = Function("pyu_outlines_destroy", None, c_void_p)


def _rows(address: int | None, size: int) -> list[str]:
    return phrase(ctypes.string_at(address, size)).split("\n")[:-1] if address else []


def _copy(outline: _Outline) -> CodeOutline:
    return CodeOutline(
        outline.first_line,
        outline.last_line,
        names=[row.strip("'") for row in _rows(outline.names, outline.names_size)],
        constants=_rows(outline.constants, outline.constants_size),
        spans={Span(*row) for row in records(_SPAN_FORMAT, outline.spans, outline.span_count)},
    )


def take_outlines(runtime: Runtime, codes: Mapping[Location, int]) -> dict[Location, CodeOutline]:
    """`codes` are addresses from a snapshot of the same stop. What is unreadable is left out."""
    if not codes:
        return {}
    places = b"".join(_CODE_LINE.pack(code, place.line or 0) for place, code in codes.items())
    handle = c_void_p()
    try:
        runtime.call(_take, runtime.handle, places, len(codes), byref(handle))
        found = {place: _get(handle, index) for index, place in enumerate(codes)}
        return {place: _copy(outline.contents) for place, outline in found.items() if outline}
    finally:
        _destroy(handle)
