"""Unwinds C stacks with libdw, and finds it the files that it asks for."""

from __future__ import annotations

import contextlib
import os
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    byref,
    c_bool,
    c_char_p,
    c_int,
    c_size_t,
    c_uint,
    c_uint64,
    c_void_p,
)
from typing import Any, Callable, Iterable

from pyunwind.binding import structs
from pyunwind.binding.callbacks import Guard
from pyunwind.binding.runtime import command_error
from pyunwind.machine import NativeFrame, Unwind
from pyunwind.system.corefile import ELF_MAGIC
from pyunwind.system.regular_files import open_regular
from pyunwind_launcher.job import memory_file
from pyunwind_launcher.mapped_files import MappedFiles, Span, read_memory
from pyunwind_launcher.shell_library import Function

Registers = c_uint64 * 34
_MAX_VDSO = 1 << 20


class _FoundModule(Structure):
    _fields_ = (
        ("start", c_uint64),
        ("end", c_uint64),
        ("path", c_char_p),
        ("problem", c_char_p),
        ("descriptor", c_int),
    )


_FindCallback = CFUNCTYPE(c_bool, c_void_p, c_uint64, POINTER(_FoundModule))
_OpenCallback = CFUNCTYPE(c_int, c_void_p, c_char_p)


class _ModuleSource(Structure):
    _fields_ = (("context", c_void_p), ("find", _FindCallback), ("open", _OpenCallback))


class _Frame(Structure):
    _fields_ = (
        ("pc", c_uint64),
        ("sp", c_uint64),
        ("function", c_char_p),
        ("module", c_char_p),
        ("file", c_char_p),
        ("line", c_int),
    )


class _Unwound(Structure):
    _fields_ = (("frames", POINTER(_Frame)), ("count", c_size_t), ("problem", c_char_p))


_ERROR = POINTER(structs.Error)
_create = Function("pyu_unwinder_create", c_bool, c_uint, c_void_p, c_void_p, _ERROR)
_destroy = Function("pyu_unwinder_destroy", None, c_void_p)
_unwind = Function(
    "pyu_unwinder_unwind", c_bool, c_void_p, c_void_p, c_void_p, c_size_t, c_bool, c_void_p, _ERROR
)


def _text(name: bytes | None) -> str | None:
    return os.fsdecode(name) if name else None


def _frame(frame: _Frame) -> NativeFrame:
    file = _text(frame.file)
    source = (os.path.normpath(file), frame.line) if file else None
    return NativeFrame(frame.pc, frame.sp, _text(frame.function), _text(frame.module), source)


class NativeUnwinder:
    """`span_at` may bring `files` up to date. `places` says where a file that the target names is.

    Raises CommandError for a machine that it cannot unwind.
    """

    def __init__(
        self,
        machine: int,
        files: MappedFiles,
        span_at: Callable[[int], Span | None],
        places: Callable[[str], Iterable[str]],
    ) -> None:
        self._files, self._span_at, self._places = files, span_at, places
        self._found = _FoundModule()  # keeps alive what the library is reading
        self.guard = Guard()
        self._source = _ModuleSource(
            find=_FindCallback(self.guard.wrap(self._find, False)),
            open=_OpenCallback(self.guard.wrap(self._open, -1)),
        )
        self.handle, error = c_void_p(), structs.Error()
        if not _create(machine, byref(self._source), byref(self.handle), byref(error)):
            raise command_error(error, "Leave out --native, or add --debugger gdb.")

    def close(self) -> None:
        _destroy(self.handle)
        self.handle = c_void_p()

    def unwind(self, registers: Any, memory: Any, most: int, with_source: bool) -> Unwind:
        """The first two point to a pyu_registers and a pyu_memory."""
        result, error = _Unwound(), structs.Error()
        with self.guard.reraising():
            arguments = registers, memory, most, with_source, byref(result), byref(error)
            succeeded = _unwind(self.handle, *arguments)
        if not succeeded:
            raise command_error(error)
        frames = [_frame(frame) for frame in result.frames[: result.count]]
        problem = _text(result.problem)
        return Unwind(frames, problem=problem, is_known_whole=not problem and len(frames) < most)

    def _find(self, address: int, result: Any) -> bool:
        found = self._module_at(address)
        if found:
            self._found = result[0] = found
        return found is not None

    def _module_at(self, address: int) -> _FoundModule | None:
        span = self._span_at(address)
        module = self._files.module_at(address)
        if module and read_memory(self._files.memory, module.start, 4) in (ELF_MAGIC, None):
            file, problem = self._files.open(module)
            descriptor = os.dup(file.fileno()) if file else -1
            names = os.fsencode(module.path), os.fsencode(problem) if problem else None
            return _FoundModule(module.start, module.end, *names, descriptor)
        if span and span.is_vdso:
            size = min(span.end - span.start, _MAX_VDSO)
            descriptor = memory_file("vdso")
            os.write(descriptor, read_memory(self._files.memory, span.start, size) or b"")
            return _FoundModule(span.start, span.end, b"[vdso]", None, descriptor)
        return _FoundModule(span.start, span.end, None, None, -1) if span else None

    def _open(self, name: bytes) -> int:
        for path in self._places(os.fsdecode(name)):
            with contextlib.suppress(OSError, ValueError), open_regular(path) as file:
                return os.dup(file.fileno())
        return -1
