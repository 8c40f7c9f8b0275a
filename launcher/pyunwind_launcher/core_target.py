"""An ELF core as a command's target, with no debugger."""

from __future__ import annotations

import contextlib
import os
import signal
from ctypes import (
    POINTER,
    Structure,
    addressof,
    byref,
    c_bool,
    c_char_p,
    c_int,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
    memmove,
)
from typing import ContextManager, Iterator

from pyunwind.binding import structs
from pyunwind.binding.callbacks import Guard
from pyunwind.binding.catalog import phrase
from pyunwind.debugger import Region, RunControl, Stamp, TargetKind
from pyunwind.errors import CommandError
from pyunwind.machine import (
    DEBUGGER_SIGNALS,
    MAX_NATIVE_FRAMES,
    FutexCall,
    OsThread,
    Signal,
    Unwind,
    futex_call_of,
)
from pyunwind.system.regular_files import open_regular
from pyunwind.system.source_files import path_under
from pyunwind_launcher.job import path_of
from pyunwind_launcher.mapped_files import (
    FileMapping,
    MappedFiles,
    Match,
    Module,
    Span,
    modules_of,
    read_memory,
)
from pyunwind_launcher.native_unwinder import NativeUnwinder, Registers
from pyunwind_launcher.shell_library import Function


class _Segment(Structure):
    _fields_ = (
        *((name, c_uint64) for name in ("start", "end", "offset", "dumped", "kept")),
        ("is_writable", c_bool),
        ("is_executable", c_bool),
    )


class _Mapping(Structure):
    _fields_ = (("start", c_uint64), ("end", c_uint64), ("offset", c_uint64), ("path", c_char_p))


class _Thread(Structure):
    _fields_ = (
        ("tid", c_uint64),
        ("thread_pointer", c_uint64),
        ("call", c_uint64 * 6),
        ("call_count", c_uint64),
        ("registers", Registers),
    )


class _Info(Structure):
    _fields_ = (
        ("memory", structs.Memory),
        ("dumped", structs.Memory),
        ("segments", POINTER(_Segment)),
        ("segment_count", c_size_t),
        ("mappings", POINTER(_Mapping)),
        ("mapping_count", c_size_t),
        ("threads", POINTER(_Thread)),
        ("thread_count", c_size_t),
        *((name, c_uint64) for name in ("pid", "entry_point", "vdso")),
        *((name, c_uint32) for name in ("machine", "signal", "pointer_size")),
        ("big_endian", c_bool),
    )


_open = Function("pyu_core_open", c_bool, c_int, c_void_p, c_void_p, POINTER(structs.Error))
_describe = Function("pyu_core_describe", POINTER(_Info), c_void_p)
_destroy = Function("pyu_core_destroy", None, c_void_p)


class CoreTarget:
    """It is also its own Machine. The descriptor stays the caller's."""

    def __init__(
        self, name: str, descriptor: int, executable: str | None, sysroot: str | None
    ) -> None:
        self._executable, self._sysroot = executable, sysroot
        self.guard = Guard()
        self._absent = structs.Memory(
            read=structs.ReadCallback(self.guard.wrap(self._read_from_files, False))
        )
        self._handle, error = c_void_p(), structs.Error()
        if not _open(descriptor, byref(self._absent), byref(self._handle), byref(error)):
            raise CommandError(
                f"Cannot open {name!r}: {phrase(error.message)}.\nCheck that the core is complete."
            )
        self._info = info = _describe(self._handle).contents
        self._segments = info.segments[: info.segment_count]
        self._mappings = [
            FileMapping(each.start, each.end, each.offset, os.fsdecode(each.path))
            for each in info.mappings[: info.mapping_count]
        ]
        self._files = MappedFiles(info.dumped, self._places_of_module)
        self._files.modules = modules_of(self._mappings)
        self._files.program = self._files.module_at(info.entry_point)
        listed = sorted(info.threads[: info.thread_count], key=lambda t: (t.tid != info.pid, t.tid))
        self._threads = {OsThread(number, each.tid): each for number, each in enumerate(listed, 1)}
        self._unwinder: NativeUnwinder | None = None
        self.kind = TargetKind(
            is_core=True,
            is_remote=False,
            pid=info.pid,
            pointer_size=info.pointer_size,
            big_endian=info.big_endian,
            core_path=path_of(descriptor),
            core_memory=addressof(info.memory),
        )

    def close(self) -> None:
        if self._unwinder:
            self._unwinder.close()
        self._files.close()
        _destroy(self._handle)

    def usable_executable(self) -> str | None:
        """The one that the core names, unless it is gone or another build has taken its place."""
        program = self._files.program
        file = self._files.open(program).file if program else None
        return os.readlink(path_of(file.fileno())) if file else None

    def has_wrong_executable(self) -> bool:
        """Whether the one that the user gave is another build than ran."""
        if not self._executable or not self._files.program:
            return False
        with open_regular(self._executable) as file:
            return self._files.compare(self._files.program, file) is Match.OTHER

    def _places(self, path: str) -> Iterator[str]:
        if self._sysroot:
            yield path_under(self._sysroot, path) or ""
        if os.path.isabs(path):
            yield path

    def _places_of_module(self, module: Module) -> Iterator[str]:
        if self._executable and module is self._files.program:
            yield self._executable
        yield from self._places(module.path)

    def _read_from_files(self, address: int, buffer: int, size: int) -> bool:
        data = self._files.read(address, size)
        if data is not None:
            memmove(buffer, data, size)
        return data is not None

    def stamp(self) -> Stamp:
        return Stamp(object(), exists=lambda: False, is_read_only=True)  # it serves one command

    def read(self, address: int, size: int) -> bytes | None:
        return read_memory(self._info.memory, address, size)

    def lookup(self, name: str) -> list[int]:
        return self._files.lookup(name)

    def regions(self) -> list[Region]:
        return [
            Region(each.start, each.end, each.is_writable, bool(self._files.module_at(each.start)))
            for each in self._segments
            if each.kept
        ]

    def threads(self) -> list[OsThread]:
        return list(self._threads)

    def selected_thread(self) -> OsThread | None:
        """The one that got the signal, as in a debugger."""
        return next((t for t in self._threads if t.tid == self._info.threads[0].tid), None)

    def thread_pointer(self, thread: OsThread) -> int | None:
        return self._threads[thread].thread_pointer or None

    def machine(self) -> CoreTarget:
        return self

    def run_control(self) -> ContextManager[RunControl]:
        raise CommandError("A core cannot be sampled.\nGive -p PID.")

    def _span_at(self, address: int) -> Span | None:
        for each in self._segments:
            if each.start <= address < each.end and each.is_executable:
                return Span(each.start, each.end, each.start == self._info.vdso)
        return None

    def unwind(
        self, thread: OsThread, most: int = MAX_NATIVE_FRAMES, with_source: bool = False
    ) -> Unwind:
        if self._unwinder is None:
            machine = self._info.machine
            self._unwinder = NativeUnwinder(machine, self._files, self._span_at, self._places)
        registers = self._threads[thread].registers
        return self._unwinder.unwind(registers, byref(self._info.memory), most, with_source)

    def module_at(self, address: int) -> str | None:
        module = self._files.module_at(address)
        return module.path if module else None

    def variable_at(self, address: int) -> tuple[str, int] | None:
        return self._files.variable_at(address)

    def futex_calls(self, threads: list[OsThread]) -> list[FutexCall | None]:
        found = (self._threads[thread] for thread in threads)
        return [futex_call_of(t.call[: t.call_count]) if t.call_count else None for t in found]

    def signal(self) -> Signal | None:
        with contextlib.suppress(ValueError):
            name = signal.Signals(self._info.signal).name
            return None if name in DEBUGGER_SIGNALS else Signal(name, self.selected_thread())
        return None
