"""Python frames in GDB's `bt`, and in the stacks that it gives to an IDE."""

from __future__ import annotations

import collections
import itertools
from typing import Any, Iterable, Iterator

import gdb
from gdb.FrameDecorator import FrameDecorator

from pyunwind.machine import NativeFrame
from pyunwind.session.backtrace import Backtrace, BacktraceReader, Line, note
from pyunwind_gdb_plugin import command_line
from pyunwind_gdb_plugin.adapter import GdbDebugger, os_thread
from pyunwind_gdb_plugin.machine import NATURAL_ENDS, GdbMachine
from pyunwind_gdb_plugin.stamps import stamp_of


class _PythonFrame(FrameDecorator):  # type: ignore[misc]
    """GDB calls most of these for each frame, so those that give None are written in C."""

    address = elided = frame_args = frame_locals = type(None)

    def __init__(self, frame: gdb.Frame, line: Line) -> None:
        self._base = frame
        self._line = line

    def inferior_frame(self) -> gdb.Frame:
        return self._base

    def function(self) -> str:
        return self._line.function

    def filename(self) -> str | None:
        return self._line.file

    def line(self) -> int | None:
        return self._line.line


def _end_notes(last: gdb.Frame) -> list[Line]:
    """GDB's own "Backtrace stopped" is not printed under a filter."""
    try:
        reason = last.unwind_stop_reason()
        cause = None if reason in NATURAL_ENDS else gdb.frame_stop_reason_string(reason)
    except gdb.error as error:
        cause = str(error)
    return [note(f"Backtrace stopped: {cause}")] if cause else []


def _decorate(
    backtrace: Backtrace, machine: GdbMachine, decorators: Iterator[Any]
) -> Iterator[Any]:
    waiting: collections.deque[Any] = collections.deque()
    notes: list[Line] = []

    def natives() -> Iterator[NativeFrame]:
        try:
            for decorator in decorators:
                waiting.append(decorator)
                try:
                    native = machine.describe(decorator.inferior_frame())
                except (gdb.error, UnicodeError):
                    native = NativeFrame(0, 0, None, None)
                yield native
        except gdb.error as error:  # the frames before it must still show
            notes.append(note(f"Backtrace stopped: {error}"))

    if command_line.ignores_unwind_tables():  # so no Python frame has a known place
        backtrace = backtrace.unplaced()
    frame = None
    for lines in backtrace.groups(natives()):
        if waiting:
            decorator = waiting.popleft()
            frame = decorator.inferior_frame()
            yield from (_PythonFrame(frame, line) for line in lines)
            yield decorator
        elif frame is not None:
            yield from (
                _PythonFrame(frame, line) for line in (*(notes or _end_notes(frame)), *lines)
            )


def _current_stop() -> object:
    inferior = gdb.selected_inferior()
    stamp = stamp_of(inferior, is_core=False)
    return stamp.inferior, stamp.program, stamp.stop, stamp.write, inferior.threads()[0]


class FrameFilter:
    name = "pyunwind"
    priority = 1000  # before any filter that drops the frames which run Python's

    def __init__(self) -> None:
        self._reader = BacktraceReader()
        self._is_enabled = True
        self._machine: tuple[object, GdbMachine] | None = None

    def is_on(self) -> bool:
        return self.name in gdb.frame_filters and self._is_enabled

    def turn(self, on: bool) -> None:
        self._reader.forget()
        self._is_enabled = True
        if on:
            gdb.frame_filters[self.name] = self
        else:
            gdb.frame_filters.pop(self.name, None)

    @property
    def enabled(self) -> bool:
        """Any filter changes how GDB prints native frames, so step aside with nothing to add."""
        if not self._is_enabled or gdb.selected_thread() is None:
            return self._is_enabled
        return bool(self._read(_current_stop()).stacks)

    @enabled.setter
    def enabled(self, is_enabled: bool) -> None:
        self._is_enabled = is_enabled

    def filter(self, decorators: Iterable[Any]) -> Iterator[Any]:
        rest = iter(decorators)
        first = next(rest, None)
        if first is None:
            return rest
        whole = itertools.chain([first], rest)
        # MI starts at an older frame only to list the variables of that one.
        if first.inferior_frame().newer():
            return whole
        stop = _current_stop()
        # It lists the program's sections, which takes longer than a thread's whole backtrace.
        if self._machine is None or self._machine[0] != stop:
            self._machine = stop, GdbMachine(gdb.selected_inferior(), [], is_core=False)
        return _decorate(self._read(stop), self._machine[1], whole)

    def _read(self, stop: object) -> Backtrace:
        thread = os_thread(gdb.selected_thread())
        return self._reader.read(GdbDebugger(from_tty=False), thread, stop)


FRAME_FILTER = FrameFilter()
