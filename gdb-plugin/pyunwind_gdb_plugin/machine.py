"""Native frames, registers and signals, from GDB."""

from __future__ import annotations

import contextlib
import os
import re
import signal
from typing import Iterator

import gdb

from pyunwind.machine import (
    CALL_REGISTERS,
    DEBUGGER_SIGNALS,
    MAX_NATIVE_FRAMES,
    FutexCall,
    NativeFrame,
    OsThread,
    Signal,
    Unwind,
    futex_call_of,
)
from pyunwind_gdb_plugin import command_line, query
from pyunwind_gdb_plugin.query import ask

NATURAL_ENDS = (gdb.FRAME_UNWIND_NO_REASON, gdb.FRAME_UNWIND_OUTERMOST)


@contextlib.contextmanager
def _keeping_selection() -> Iterator[None]:
    thread, frame = gdb.selected_thread(), None
    with contextlib.suppress(gdb.error):
        frame = gdb.selected_frame()
    try:
        yield
    finally:
        with contextlib.suppress(gdb.error):
            if thread is not None and thread.is_valid():
                thread.switch()
                if frame is not None:
                    frame.select()


def _futex_call() -> FutexCall | None:
    for names in CALL_REGISTERS:
        with contextlib.suppress(gdb.error, ValueError):
            frame = gdb.newest_frame()
            return futex_call_of([int(frame.read_register(name)) for name in names])
    return None


def _source(frame: gdb.Frame) -> tuple[str, int] | None:
    with contextlib.suppress(gdb.error, UnicodeError):
        place = frame.find_sal()
        if place.symtab and place.line:
            return os.path.normpath(place.symtab.fullname()), place.line
    return None


def _signal_name() -> str | None:
    """Of the last signal that the selected thread got."""
    with contextlib.suppress(gdb.error, ValueError, TypeError):
        return signal.Signals(int(gdb.convenience_variable("_siginfo")["si_signo"])).name
    return None


class GdbMachine:
    def __init__(self, inferior: gdb.Inferior, threads: list[OsThread], is_core: bool) -> None:
        self._inferior = inferior
        self._threads = threads
        self._is_core = is_core
        self._handles: dict[int, gdb.InferiorThread] = {}
        self._program: list[range] | None = None
        self._cannot_unwind = command_line.ignores_unwind_tables()

    def _switch(self, thread: OsThread) -> None:
        if thread.number not in self._handles:
            self._handles = {each.num: each for each in self._inferior.threads()}
        if self._is_core:  # takes up any warning about its register notes, which would spoil JSON
            ask(f"thread apply {self._inferior.num}.{thread.number} -q output $pc")
        self._handles[thread.number].switch()

    def module_at(self, address: int) -> str | None:
        if library := gdb.solib_name(address):
            return str(library)
        if self._program is None:
            self._program = query.program_sections()
        is_in_program = any(address in section for section in self._program)
        return self._inferior.progspace.filename if is_in_program else None

    def variable_at(self, address: int) -> tuple[str, int] | None:
        found = re.match(r"(.+?)(?: \+ (\d+))? in section ", ask(f"info symbol {address:#x}"))
        return (found[1], int(found[2] or 0)) if found else None

    def describe(self, frame: gdb.Frame, with_source: bool = False) -> NativeFrame:
        pc, sp = int(frame.pc()), int(frame.read_register("sp"))
        source = _source(frame) if with_source else None
        return NativeFrame(pc, sp, frame.name(), self.module_at(pc), source)

    def unwind(
        self, thread: OsThread, most: int = MAX_NATIVE_FRAMES, with_source: bool = False
    ) -> Unwind:
        frames: list[NativeFrame] = []
        with _keeping_selection():
            try:
                self._switch(thread)
                frame = gdb.newest_frame()
                while frame is not None and len(frames) < most:
                    frames.append(self.describe(frame, with_source))
                    if self._cannot_unwind:
                        return Unwind(frames, problem="GDB was started with --readnever")
                    reason, frame = frame.unwind_stop_reason(), frame.older()
                    if frame is None and reason not in NATURAL_ENDS:
                        return Unwind(frames, problem=gdb.frame_stop_reason_string(reason))
            except (gdb.error, UnicodeError) as error:
                return Unwind(frames, problem=str(error).rstrip("."))
        return Unwind(frames)

    def futex_calls(self, threads: list[OsThread]) -> list[FutexCall | None]:
        found = []
        with _keeping_selection():
            for thread in threads:
                self._switch(thread)
                found.append(_futex_call())
        return found

    def signal(self) -> Signal | None:
        if self._is_core:  # which starts with the thread that got it
            with _keeping_selection():
                self._switch(self._threads[0])
                name = _signal_name()
            return Signal(name, self._threads[0]) if name and name not in DEBUGGER_SIGNALS else None
        name = query.stop_signal()
        if not name or name in DEBUGGER_SIGNALS:
            return None
        with _keeping_selection():
            for thread in self._threads:
                self._switch(thread)
                if _signal_name() == name:
                    return Signal(name, thread)
        return Signal(name, None)
