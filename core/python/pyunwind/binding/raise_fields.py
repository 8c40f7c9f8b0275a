"""Where a debugger can watch for exceptions being set. pyunwind.h has the details."""

from __future__ import annotations

from ctypes import POINTER, Structure, byref, c_bool, c_uint32, c_uint64, c_void_p

from pyunwind.binding import structs
from pyunwind.binding.library import Function
from pyunwind.binding.runtime import Runtime


class RaiseFields(Structure):
    _fields_ = (
        ("thread_state", c_uint64),
        ("gil_holder", c_uint64),
        ("type", c_uint32),
        ("value", c_uint32),
        ("traceback", c_uint32),
        ("is_instance", c_bool),
    )


_find = Function(
    "pyu_raise_fields_find",
    c_bool,
    c_void_p,
    c_uint32,
    POINTER(RaiseFields),
    POINTER(structs.Error),
)


def find_raise_fields(runtime: Runtime, thread: int) -> RaiseFields:
    fields = RaiseFields()
    runtime.call(_find, runtime.handle, thread, byref(fields))
    return fields
