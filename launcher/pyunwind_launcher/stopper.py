"""Stops a process's threads with ptrace, for moments only. src/tracer.h has the rules."""

from __future__ import annotations

import os
import signal
from ctypes import POINTER, byref, c_bool, c_uint64, c_void_p
from typing import Iterable

from pyunwind.binding import structs
from pyunwind.binding.catalog import phrase
from pyunwind.errors import CommandError
from pyunwind_launcher import refusals
from pyunwind_launcher.shell_library import Function

_ALL = 2**64 - 1
_create = Function("pyu_tracer_create", c_bool, c_uint64, c_void_p, POINTER(structs.Error))
_destroy = Function("pyu_tracer_destroy", None, c_void_p)
_stops = Function("pyu_tracer_stops", c_void_p, c_void_p)
_has_ended = Function("pyu_tracer_has_ended", c_bool, c_void_p)
_held = Function("pyu_tracer_held", c_uint64, c_void_p)
_copy_threads = Function("pyu_tracer_copy_threads", None, c_void_p)
_copy_of = Function("pyu_tracer_copy_of", c_void_p, c_void_p, c_uint64)
_copy_memory = Function("pyu_thread_copy_memory", None, c_void_p, POINTER(structs.Memory))
_thread_pointer = Function("pyu_tracer_thread_pointer", c_uint64, c_void_p, c_uint64)
_lock = Function("pyu_tracers_lock", None)
_unlock = Function("pyu_tracers_unlock", None)


class Stopper:
    def __init__(self, pid: int) -> None:
        self.handle, error = c_void_p(), structs.Error()
        if not _create(pid, byref(self.handle), byref(error)):
            raise CommandError(refusals.explain_failed_read(pid, phrase(error.message)))
        self.stops: int = _stops(self.handle)  # the address of a pyu_stops
        self.copies_threads = False

    def close(self) -> None:
        _destroy(self.handle)

    def has_ended(self) -> bool:
        """Whether the program has exited, or called exec."""
        return bool(_has_ended(self.handle))

    def stopped_among(self, tids: Iterable[int]) -> list[int]:
        """Within a hold, those that it has interrupted."""
        held = _held(self.handle)
        return [tid for tid in tids if held in (tid, _ALL)]

    def copy_threads(self) -> None:
        """From now on, a stop of all threads keeps their registers and C stacks."""
        self.copies_threads = True
        _copy_threads(self.handle)

    def copy_of(self, tid: int) -> tuple[int, structs.Memory] | None:
        """The address of a thread's registers, and its stack, until the next stop."""
        copy, stack = _copy_of(self.handle, tid), structs.Memory()
        if not copy:
            return None
        _copy_memory(copy, byref(stack))
        return copy, stack

    def thread_pointer(self, tid: int) -> int | None:
        return _thread_pointer(self.handle, tid) or None


def _suspend(number: int, _frame: object) -> None:
    _lock()
    try:
        signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)
    finally:
        _unlock()
        signal.signal(number, _suspend)


def suspend_only_between_stops() -> None:
    """Ctrl-Z amid a stop would otherwise freeze the target too. For the main thread."""
    for number in (signal.SIGTSTP, signal.SIGTTIN):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _suspend)
