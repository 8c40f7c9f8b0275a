"""The library's sampler. pyunwind.h describes the protocol."""

from __future__ import annotations

import ctypes
import enum
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int, c_uint32, c_uint64, c_void_p
from typing import Callable

from pyunwind.binding import structs
from pyunwind.binding.catalog import phrase
from pyunwind.binding.library import Function
from pyunwind.binding.merge import UnwindCallback
from pyunwind.binding.profile_reader import ProfileHandle, copy_profile
from pyunwind.binding.runtime import Runtime, command_error
from pyunwind.profiles.profile_data import Profile

_RequestStop = ctypes.CFUNCTYPE(None, c_void_p)
_STOP_REQUESTED = 1
_STOP_OTHER = 2
STOPPING_POLICIES = ("default", "blocking", "nonblocking")
TASK_CHOICES = (None, "running", "all")
MODES = ("wall", "cpu", "gil", "exception")


class Ending(enum.IntEnum):
    NONE = 0
    COUNT = 1
    DURATION = 2
    INTERRUPT = 3
    ERROR = 4
    OUTSIDE = 5


class ThreadId(ctypes.Structure):
    _fields_ = (("tid", c_uint64), ("pthread", c_uint64))


class Options(ctypes.Structure):
    _fields_ = (
        ("struct_size", ctypes.c_size_t),
        ("ticks", c_uint64),
        ("seconds", c_double),
        ("rate", c_double),
        ("stopping", c_int),
        ("process", c_void_p),
        ("request_stop", _RequestStop),
        ("context", c_void_p),
        ("mode", c_int),
        ("threads", POINTER(ThreadId)),
        ("thread_count", ctypes.c_size_t),
        ("unwind", UnwindCallback),
        ("tasks", c_int),
        ("local_pid", c_uint64),
        ("max_pause", c_double),
        ("stops", c_void_p),
    )


class Summary(ctypes.Structure):
    _fields_ = (
        ("ticks", c_uint64),
        ("samples", c_uint64),
        ("empty", c_uint64),
        ("rejected", c_uint64 * structs.FAULT_SLOTS),
        ("stops", c_uint64),
        ("nanoseconds", c_uint64),
        ("paused_nanoseconds", c_uint64),
        ("ending", c_int),
        ("skipped", c_uint64),
        ("marred_ticks", c_uint64),
        ("partial_ticks", c_uint64),
        ("preemptions", c_uint64),
        ("slowed_ticks", c_uint64),
    )


_ERROR = POINTER(structs.Error)
_HANDLE = POINTER(c_void_p)
_NUMBER = POINTER(c_uint64)
_create = Function("pyu_sampler_create", c_bool, c_void_p, POINTER(Options), _HANDLE, _ERROR)
_destroy = Function("pyu_sampler_destroy", None, c_void_p)
_resuming = Function("pyu_sampler_resuming", None, c_void_p)
_stopped = Function("pyu_sampler_stopped", c_int, c_void_p, c_uint32)
_unanswered = Function("pyu_sampler_unanswered", c_bool, c_void_p, _NUMBER)
_stop_thread = Function("pyu_sampler_stop_thread", None, c_void_p, c_uint64)
_is_slowed = Function("pyu_sampler_is_slowed", c_bool, c_void_p)
_interrupt = Function("pyu_sampler_interrupt", None, c_void_p)
_progress = Function("pyu_sampler_progress", None, c_void_p, _NUMBER, _NUMBER)
_describe = Function("pyu_sampler_describe", POINTER(Summary), c_void_p)
_failure = Function("pyu_sampler_failure", _ERROR, c_void_p)
_take_profile = Function("pyu_sampler_take_profile", c_bool, c_void_p, c_bool, _HANDLE, _ERROR)
_can_preempt = Function("pyu_process_can_preempt", c_bool, c_void_p, POINTER(c_char_p), _ERROR)
_fault_name = Function("pyu_fault_name", c_char_p, c_int)


def preemption_of(runtime: Runtime) -> tuple[bool, str]:
    """Whether ticks can preempt the target's threads, and how or why not."""
    if runtime.process is None:
        return False, str(runtime.indirect_reason)
    how, error = c_char_p(), structs.Error()
    can = _can_preempt(runtime.process, byref(how), byref(error))
    return can, phrase(how.value or error.message)


class Sampler:
    """An exception in a callback is left with the runtime's guard, so that the profile survives."""

    def __init__(
        self, runtime: Runtime, options: Options, request_stop: Callable[[], None]
    ) -> None:
        self._runtime = runtime
        self._handle = c_void_p()

        def ask_for_stop(_context: object) -> None:
            try:  # even after a failure, since the run can only end at a stop
                request_stop()
            except BaseException as failure:
                runtime.guard.keep(failure)

        self._request_stop = _RequestStop(ask_for_stop)
        options.struct_size = ctypes.sizeof(Options)
        options.process = runtime.process
        options.request_stop = self._request_stop
        runtime.call(
            _create,
            runtime.handle,
            byref(options),
            byref(self._handle),
            if_unsupported="Leave out that option. The info command lists this Python's features.",
        )

    def close(self) -> None:
        handle, self._handle = self._handle, c_void_p()
        _destroy(handle)

    def resuming(self) -> None:
        _resuming(self._handle)

    def stopped(self, *, requested: bool, other: bool) -> Ending:
        causes = _STOP_REQUESTED * requested | _STOP_OTHER * other
        with self._runtime.guard.catching():
            if self._runtime.guard.failure is not None:
                self.interrupt()
            return Ending(_stopped(self._handle, causes))

    def unanswered(self) -> int | None:
        """The thread that still has a stop request coming; 0 if the callback made it."""
        tid = c_uint64()
        return tid.value if _unanswered(self._handle, byref(tid)) else None

    def stop_thread(self, tid: int) -> None:
        _stop_thread(self._handle, tid)

    def interrupt(self) -> None:
        _interrupt(self._handle)

    def progress(self) -> tuple[int, int]:
        """Ticks and samples so far."""
        ticks, samples = c_uint64(), c_uint64()
        _progress(self._handle, byref(ticks), byref(samples))
        return ticks.value, samples.value

    def is_slowed(self) -> bool:
        """Whether the limit on pauses is holding the rate down just now."""
        return bool(_is_slowed(self._handle))

    def summary(self) -> Summary:
        return Summary.from_buffer_copy(_describe(self._handle).contents)

    def rejected(self) -> dict[str, int]:
        counts = enumerate(self.summary().rejected)
        return {phrase(_fault_name(fault)): count for fault, count in counts if count}

    def failure(self) -> str | None:
        error = _failure(self._handle)
        return phrase(error.contents.message) if error else None

    def take_profile(self, *, same_program: bool) -> Profile:
        handle, error, guard = ProfileHandle(), structs.Error(), self._runtime.guard
        # After a failure no callback answers, so thread names cannot be read once more.
        same_program = same_program and guard.failure is None
        with guard.catching():
            taken = _take_profile(self._handle, same_program, byref(handle.pointer), byref(error))
        if not taken:
            raise command_error(error)
        return copy_profile(handle)
