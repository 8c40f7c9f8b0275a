"""Code objects, their line events, and where frames are in them. pyunwind.h has the details."""

from __future__ import annotations

import weakref
from ctypes import (
    POINTER,
    Structure,
    byref,
    c_bool,
    c_char_p,
    c_int32,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
    create_string_buffer,
)
from struct import Struct
from typing import NamedTuple

from pyunwind.binding import structs
from pyunwind.binding.catalog import read_strings, records
from pyunwind.binding.library import Function
from pyunwind.binding.runtime import Runtime

MAY_BE_SILENT = -2


class _CodesInfo(Structure):
    _fields_ = (("catalog", structs.Catalog), ("codes", c_void_p), ("code_count", c_size_t))


class _BytecodeInfo(Structure):
    _fields_ = (
        ("start", c_uint64),
        ("gate", c_uint64),
        ("unit_count", c_uint32),
        ("is_copied", c_bool),
        ("stores_before_fetch", c_bool),
    )


_FOUND_CODE_FORMAT = "QIIii?7x"
_LINE_ENTRY_FORMAT = "ii"
_POSITION = Struct("QQQQQIIii")
_ERROR = POINTER(structs.Error)
_OUT = POINTER(c_void_p)
_COUNT = POINTER(c_size_t)
_find_codes = Function(
    "pyu_codes_find", c_bool, c_void_p, c_uint64, c_char_p, c_char_p, _OUT, _ERROR
)
_destroy_codes = Function("pyu_codes_destroy", None, c_void_p)
_describe_codes = Function("pyu_codes_describe", POINTER(_CodesInfo), c_void_p)
_open = Function("pyu_bytecode_open", c_bool, c_void_p, c_uint64, _OUT, _ERROR)
_destroy = Function("pyu_bytecode_destroy", None, c_void_p)
_describe = Function("pyu_bytecode_describe", POINTER(_BytecodeInfo), c_void_p)
_is_current = Function("pyu_bytecode_is_current", c_bool, c_void_p, c_void_p)
_line = Function("pyu_bytecode_line", c_int32, c_void_p, c_int32)
_next_line = Function("pyu_bytecode_next_line", c_int32, c_void_p, c_int32)
_starts_line = Function("pyu_bytecode_starts_line", c_bool, c_void_p, c_int32, c_int32)
_previous = Function("pyu_bytecode_find_previous", c_int32, c_void_p, c_int32, c_int32)
_entries = Function("pyu_bytecode_find_entries", c_bool, c_void_p, c_int32, _OUT, _COUNT, _ERROR)
_read_position = Function("pyu_position_read", c_bool, c_void_p, c_uint64, c_void_p, _ERROR)
_find_positions = Function(
    "pyu_positions_find", c_bool, c_void_p, c_uint64, c_void_p, c_size_t, _COUNT, _ERROR
)
_has_jit = Function("pyu_runtime_has_jit", c_bool, c_void_p)
_assume_position = Function("pyu_runtime_assume_position", None, c_void_p, c_void_p)


class Code(NamedTuple):
    address: int
    name: str  # qualified
    file: str
    first_line: int
    last_line: int
    is_function: bool


class Position(NamedTuple):
    frame: int
    code: int
    start: int  # of the bytecode that the frame runs
    field: int  # where the frame stores `unit`
    tid: int
    field_size: int
    thread: int  # the handle of its thread state
    unit: int  # -1 before the first
    fused_unit: int  # the next instruction, if this one runs it too with no store; else -1


def fetch_address(start: int, unit: int) -> int:
    """The byte to watch for an instruction. It is the argument: specialisers read the opcode."""
    return start + 2 * unit + 1


def find_codes(
    runtime: Runtime, root: int = 0, file_end: str = "", name_end: str = ""
) -> list[Code]:
    """`root` and the code nested in it. Without one, it searches the whole heap."""
    handle = c_void_p()
    ends = (text.encode("utf-8", "surrogatepass") for text in (file_end, name_end))
    try:
        advice = "Check that the debugger has loaded the interpreter's symbols."
        runtime.call(_find_codes, runtime.handle, root, *ends, byref(handle), if_unsupported=advice)
        info = _describe_codes(handle).contents
        if not info.code_count:
            return []
        strings = read_strings(info.catalog, 0)
        rows = records(_FOUND_CODE_FORMAT, info.codes, info.code_count)
        return [
            Code(address, strings[name], strings[file], *rest)
            for address, name, file, *rest in rows
        ]
    finally:
        _destroy_codes(handle)


class Bytecode:
    """A copy, which outlives the stop and the runtime."""

    def __init__(self, runtime: Runtime, code: int) -> None:
        self._handle = c_void_p()
        weakref.finalize(self, _destroy, self._handle)
        advice = "Start the program with PYTHON_JIT=0."
        runtime.call(_open, runtime.handle, code, byref(self._handle), if_unsupported=advice)
        info = _describe(self._handle).contents
        self.code = code
        self.start: int = info.start
        self.gate: int = info.gate  # is read when a frame of it starts or resumes
        self.is_copied: bool = info.is_copied
        self.stores_before_fetch: bool = info.stores_before_fetch

    def is_current(self, runtime: Runtime) -> bool:
        """False once the code object has been freed."""
        with runtime.guard.reraising():
            return bool(_is_current(self._handle, runtime.handle))

    def line(self, unit: int) -> int | None:
        return _optional_line(_line(self._handle, unit))

    def next_line(self, line: int) -> int | None:
        """The first from this one on that has an instruction."""
        return _optional_line(_next_line(self._handle, line))

    def starts_line(self, previous: int, unit: int) -> bool:
        """Whether sys.settrace reports a line there. After a position with a `fused_unit`, ask
        about that unit too, and then take it for the previous one."""
        return bool(_starts_line(self._handle, previous, unit))

    def previous(self, stored: int, unit: int) -> int:
        """What ran last, as `unit` is fetched. The frame's own `stored` unit may be behind."""
        return int(_previous(self._handle, stored, unit))

    def entries(self, runtime: Runtime, line: int | None) -> dict[int, int]:
        """The units at which a line can start, or with None a call, and each one's silent_after."""
        rows, count = c_void_p(), c_size_t()
        number = structs.NO_LINE if line is None else line
        runtime.call(_entries, self._handle, number, byref(rows), byref(count))
        return dict(records(_LINE_ENTRY_FORMAT, rows.value, count.value))


def _optional_line(line: int) -> int | None:
    return None if line == structs.NO_LINE else line


def read_position(runtime: Runtime, frame: int) -> Position:
    """It has no `tid` and no `thread`."""
    row = create_string_buffer(_POSITION.size)
    runtime.call(_read_position, runtime.handle, frame, row)
    return Position(*_POSITION.unpack(row))


def find_positions(runtime: Runtime, code: int = 0) -> list[Position]:
    """The frames of that code on every stack, or else each running thread's innermost frame."""
    count, capacity = c_size_t(), 8
    while True:
        rows = create_string_buffer(capacity * _POSITION.size)
        runtime.call(_find_positions, runtime.handle, code, rows, capacity, byref(count))
        if count.value <= capacity:
            filled = rows.raw[: count.value * _POSITION.size]
            return [Position(*row) for row in _POSITION.iter_unpack(filled)]
        capacity = 2 * count.value


def has_jit(runtime: Runtime) -> bool:
    with runtime.guard.reraising():
        return bool(_has_jit(runtime.handle))


def assume_position(runtime: Runtime, position: Position | None) -> None:
    _assume_position(runtime.handle, position and _POSITION.pack(*position))
