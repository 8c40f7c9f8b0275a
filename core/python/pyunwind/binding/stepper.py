"""The library's stepper, which says what to watch and what each hit means."""

from __future__ import annotations

import enum
import weakref
from ctypes import (
    POINTER,
    Structure,
    byref,
    c_bool,
    c_int,
    c_int32,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)

from pyunwind.binding import structs
from pyunwind.binding.catalog import records
from pyunwind.binding.inspector import Inspector
from pyunwind.binding.library import Function
from pyunwind.binding.runtime import Runtime

WITHOUT_JIT = "Start the program with PYTHON_JIT=0."


class Kind(enum.IntEnum):
    OVER = 0
    INTO = 1
    OUT = 2


class State(enum.IntEnum):
    RUNNING = 0
    AT_LINE = 1
    RETURNED = 2
    RAISED = 3
    CLOSED = 4
    NO_FRAMES = 5


class Progress(Structure):
    _fields_ = (
        ("state", c_int),
        ("watch_count", c_uint32),
        ("watches", c_void_p),
        ("frame", c_uint64),
        ("value", c_uint64),
        ("instructions", c_uint64),
        ("passed_unit", c_int32),
        ("single_steps", c_bool),
        ("in_any_thread", c_bool),
        ("has_moved", c_bool),
    )


_WATCH_FORMAT = "QI?3x"
_ERROR = POINTER(structs.Error)
_open = Function(
    "pyu_stepper_open",
    c_bool,
    *(c_void_p, c_void_p, c_size_t, c_uint64, c_int, c_uint32, c_bool, POINTER(c_void_p), _ERROR),
)
_destroy = Function("pyu_stepper_destroy", None, c_void_p)
_advance = Function(
    "pyu_stepper_advance", c_bool, c_void_p, c_void_p, POINTER(POINTER(Progress)), _ERROR
)


class Stepper:
    """It outlives the stop and the runtime."""

    def __init__(
        self,
        inspector: Inspector,
        thread: int,
        frame: int,
        kind: Kind,
        registers: int,
        is_behind: bool,
    ) -> None:
        self._handle = c_void_p()
        weakref.finalize(self, _destroy, self._handle)
        runtime = inspector.runtime
        arguments = runtime.handle, thread, frame, kind, registers, is_behind, byref(self._handle)
        runtime.call(_open, inspector.handle, *arguments, if_unsupported=WITHOUT_JIT)

    def advance(self, runtime: Runtime) -> Progress:
        answer = POINTER(Progress)()
        runtime.call(
            _advance, self._handle, runtime.handle, byref(answer), if_unsupported=WITHOUT_JIT
        )
        return Progress.from_buffer_copy(answer.contents)


def watches_of(progress: Progress) -> list[tuple[int, int, bool]]:
    """Each one's address and size, and whether reads count. Ask before the next `advance`."""
    return list(records(_WATCH_FORMAT, progress.watches, progress.watch_count))
