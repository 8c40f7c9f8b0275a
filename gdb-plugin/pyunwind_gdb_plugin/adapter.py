"""GDB as pyunwind's commands see it: its target and its console."""

from __future__ import annotations

import contextlib
import os
from typing import ContextManager, Iterator

import gdb

from pyunwind.debugger import (
    NO_TARGET,
    TARGET_RUNNING,
    Debugger,
    Region,
    RunControl,
    SelectedFrame,
    Stamp,
    Switch,
    TargetKind,
)
from pyunwind.errors import CommandError
from pyunwind.machine import OsThread
from pyunwind.source_paths import SourcePaths
from pyunwind.text import console_encoding, encodable
from pyunwind_gdb_plugin import command_line, query, traps
from pyunwind_gdb_plugin.c_expression import evaluate_pointer
from pyunwind_gdb_plugin.control import run_control
from pyunwind_gdb_plugin.machine import GdbMachine
from pyunwind_gdb_plugin.query import setting
from pyunwind_gdb_plugin.selected_frame import select_frame, selected_frame
from pyunwind_gdb_plugin.stamps import stamp_of


def os_thread(thread: gdb.InferiorThread) -> OsThread:
    pid, lwp, other_id = thread.ptid
    return OsThread(thread.num, lwp or other_id or pid)


def _connection_type(inferior: gdb.Inferior) -> str:
    if not hasattr(inferior, "connection"):  # before GDB 12
        return query.connection_type()
    return str(inferior.connection.type) if inferior.connection else ""


def _pointer_size(architecture: gdb.Architecture) -> int:
    if not hasattr(architecture, "integer_type"):  # before GDB 12
        return query.pointer_size()
    return int(architecture.integer_type(8).pointer().sizeof)


def _is_redirected() -> bool:
    # Before GDB 12 nothing tells whether logging is on.
    return bool(setting("logging redirect")) and setting("logging enabled") is not False


class GdbTarget:
    def __init__(self, inferior: gdb.Inferior) -> None:
        self._inferior = inferior
        connection = _connection_type(inferior)
        self.kind = TargetKind(
            is_core=connection == "core",
            is_remote=connection not in ("core", "native"),
            pid=inferior.pid,
            pointer_size=_pointer_size(inferior.architecture()),
            big_endian=query.is_big_endian(),
            core_path=query.core_path() if connection == "core" else None,
        )

    def stamp(self) -> Stamp:
        return stamp_of(self._inferior, self.kind.is_core)

    def read(self, address: int, size: int) -> bytes | None:
        try:
            return bytes(self._inferior.read_memory(address, size))
        except (gdb.error, OverflowError):
            return None

    def lookup(self, name: str) -> list[int]:
        return query.lookup(name)

    def regions(self) -> list[Region]:
        return query.regions(self.kind.is_core)

    def threads(self) -> list[OsThread]:
        return sorted(os_thread(thread) for thread in self._inferior.threads())

    def selected_thread(self) -> OsThread | None:
        thread = gdb.selected_thread()
        return os_thread(thread) if thread and thread.is_valid() else None

    def thread_pointer(self, thread: OsThread) -> int | None:
        return query.thread_pointer(self._inferior.num, thread.number)

    def machine(self) -> GdbMachine:
        return GdbMachine(self._inferior, self.threads(), self.kind.is_core)

    def run_control(self) -> ContextManager[RunControl]:
        return run_control(self._inferior, is_local=not self.kind.is_remote)


class GdbDebugger(Debugger):
    def __init__(self, from_tty: bool) -> None:
        self._from_tty = from_tty

    @contextlib.contextmanager
    def target(self) -> Iterator[GdbTarget]:
        inferior = gdb.selected_inferior()
        threads = inferior.threads()
        if not threads:
            raise CommandError(NO_TARGET)
        if any(thread.is_running() for thread in threads):
            raise CommandError(TARGET_RUNNING)
        yield GdbTarget(inferior)

    def traps(self) -> traps.GdbTraps:
        return traps.selected_traps()

    def selected_frame(self) -> SelectedFrame:
        return selected_frame()

    def select_frame(self, number: int) -> None:
        select_frame(number)

    def switches(self) -> dict[str, Switch]:
        # Imported late, since they read the target through this class.
        from pyunwind_gdb_plugin import frame_filter, pretty_printer

        return {"backtrace": frame_filter.FRAME_FILTER, "values": pretty_printer.PRETTY_PRINTER}

    def evaluate_pointer(self, expression: str) -> int:
        return evaluate_pointer(expression)

    def write(self, text: str) -> None:
        gdb.write(encodable(text, console_encoding()))

    def wants_colour(self) -> bool:
        return self.terminal_width() is not None and bool(gdb.parameter("style enabled"))

    def terminal_width(self) -> int | None:
        if not self._from_tty or _is_redirected() or not os.isatty(1):
            return None
        if command_line.has_mi():  # which a front end may put on a terminal too
            return None
        return os.get_terminal_size(1).columns or 80

    def source_paths(self) -> SourcePaths:
        return query.source_paths()
