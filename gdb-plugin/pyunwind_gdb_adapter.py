"""GDB as pyunwind's commands see it: its target, its console and its command table."""

from __future__ import annotations

import contextlib
import os
import re
from typing import Any, ContextManager, Iterator

import gdb
from pyunwind_gdb_control import run_control
from pyunwind_gdb_machine import GdbMachine
from pyunwind_gdb_query import ask

from pyunwind.commands import COMMANDS
from pyunwind.debugger import NO_TARGET, TARGET_RUNNING, OsThread, Region, RunControl, TargetKind
from pyunwind.errors import CommandError

_HEX = "(0x[0-9a-f]+)"
_MAPPING = re.compile(rf"^ *{_HEX} +{_HEX} +0x\w+ +0x\w+ *([-r][-w][-x][ps])? *(.*)$", re.MULTILINE)
_CORE_SEGMENT = re.compile(rf"{_HEX}->{_HEX} at \w+: load\w* (.*HAS_CONTENTS.*)")


def _evaluate(expression: str) -> int | None:
    """The value of a C expression, whatever the selected frame's language."""
    text = ask(f"with language c -- output/x (unsigned long long) ({expression})")
    match = re.search(_HEX, text)
    return int(match[1], 16) if match else None


def _core_path() -> str | None:
    match = re.search(r"core dump file:\s+`(.*)',\s+file type", ask("info files"))
    return match[1] if match else None


def _os_thread(thread: gdb.InferiorThread) -> OsThread:
    pid, lwp, other_id = thread.ptid
    return OsThread(thread.num, lwp or other_id or pid)


class GdbTarget:
    def __init__(self, inferior: gdb.Inferior) -> None:
        self._inferior = inferior
        connection = inferior.connection.type if inferior.connection else ""
        self.kind = TargetKind(
            is_core=connection == "core",
            is_remote=connection not in ("core", "native"),
            pid=inferior.pid,
            pointer_size=inferior.architecture().integer_type(8).pointer().sizeof,
            big_endian="big endian" in ask("show endian"),
            core_path=_core_path() if connection == "core" else None,
        )

    def read(self, address: int, size: int) -> bytes | None:
        try:
            return bytes(self._inferior.read_memory(address, size))
        except (gdb.error, OverflowError):
            return None

    def lookup(self, name: str) -> list[int]:
        if name.startswith("."):
            rows = re.findall(rf"{_HEX} - \w+ is {re.escape(name)}(?: in |\n)", ask("info files"))
            return list(dict.fromkeys(int(start, 16) for start in rows))
        address = _evaluate(f"&{name}")
        return [address] if address else []

    def regions(self) -> list[Region]:
        found = {}
        for start, end, access, path in _MAPPING.findall(ask("info proc mappings")):
            if not access.startswith("-"):
                writable = not access or "w" in access
                region = Region(int(start, 16), int(end, 16), writable, path.startswith("/"))
                found[region.start] = region
        if self.kind.is_core:  # its list of mappings has only those of files
            for start, end, flags in _CORE_SEGMENT.findall(ask("maint info sections")):
                mapped = found.get(int(start, 16))
                last = max(int(end, 16), mapped.end if mapped else 0)
                region = Region(int(start, 16), last, "READONLY" not in flags, mapped is not None)
                found[region.start] = region
        return sorted(found.values())

    def threads(self) -> list[OsThread]:
        return sorted(_os_thread(thread) for thread in self._inferior.threads())

    def selected_thread(self) -> OsThread | None:
        thread = gdb.selected_thread()
        return _os_thread(thread) if thread and thread.is_valid() else None

    def thread_pointer(self, thread: OsThread) -> int | None:
        for register in ("fs_base", "tpidr", "TPIDR_EL0"):
            text = ask(f"thread apply {self._inferior.num}.{thread.number} -q output/x ${register}")
            # A warning about a core's register notes may come first.
            if match := re.search(rf"^{_HEX}\s*\Z", text, re.MULTILINE):
                return int(match[1], 16)
        return None

    def machine(self) -> GdbMachine:
        return GdbMachine(self._inferior, self.threads(), self.kind.is_core)

    def run_control(self) -> ContextManager[RunControl]:
        return run_control(self._inferior, is_local=not self.kind.is_remote)


class GdbDebugger:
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

    def write(self, text: str) -> None:
        try:
            gdb.write(text)
        except UnicodeError:
            gdb.write(text.encode("ascii", "backslashreplace").decode())

    def wants_colour(self) -> bool:
        return self.terminal_width() is not None and bool(gdb.parameter("style enabled"))

    def terminal_width(self) -> int | None:
        redirected = gdb.parameter("logging enabled") and gdb.parameter("logging redirect")
        if not self._from_tty or redirected or not os.isatty(1):
            return None
        return os.get_terminal_size(1).columns or 80

    def interrupted(self) -> bool:
        return False  # GDB raises KeyboardInterrupt


def _register(command: Any) -> None:
    class Registered(gdb.Command):  # type: ignore[misc]
        __doc__ = f"{command.summary}\n{command.help_text()}".rstrip()

        def invoke(self, argument: str, from_tty: bool) -> None:
            self.dont_repeat()
            try:
                command.run(GdbDebugger(from_tty), argument)
            except CommandError as error:
                raise gdb.GdbError(str(error)) from None

    Registered(command.name, gdb.COMMAND_STACK, gdb.COMPLETE_FILENAME)


def register_commands() -> None:
    for command in COMMANDS:
        _register(command)
