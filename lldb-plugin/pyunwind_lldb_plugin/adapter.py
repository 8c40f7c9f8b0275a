"""LLDB as pyunwind's commands see it: its target and its console."""

from __future__ import annotations

import contextlib
import os
import re
from typing import ContextManager, Iterator

import lldb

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
from pyunwind.machine import THREAD_POINTER_REGISTERS, OsThread
from pyunwind.source_paths import SourcePaths
from pyunwind.system import corefile
from pyunwind_lldb_plugin import traps
from pyunwind_lldb_plugin.c_expression import evaluate_pointer
from pyunwind_lldb_plugin.control import run_control
from pyunwind_lldb_plugin.core_path import core_path
from pyunwind_lldb_plugin.machine import LldbMachine
from pyunwind_lldb_plugin.selected_frame import select_frame, selected_frame
from pyunwind_lldb_plugin.stamps import stamp_of

_STOPPED = (lldb.eStateStopped, lldb.eStateCrashed, lldb.eStateSuspended)
_RUNNING = (lldb.eStateRunning, lldb.eStateStepping, lldb.eStateAttaching, lldb.eStateLaunching)
_threads: dict[object, list[OsThread]] = {}  # of the last stop: LLDB lists them slowly


def os_thread(thread: lldb.SBThread) -> OsThread:
    return OsThread(thread.GetIndexID(), thread.GetThreadID())


def _is_big_endian(target: lldb.SBTarget, core: str | None) -> bool:
    # LLDB takes a big-endian AArch64 core for little-endian, in the triple too, so ask the file.
    if corefile.is_big_endian(core):
        return True
    machine = (target.GetTriple() or "").split("-")[0]
    return target.GetByteOrder() == lldb.eByteOrderBig or machine.endswith(("_be", "eb"))


class LldbTarget:
    def __init__(self, context: lldb.SBExecutionContext) -> None:
        self._context = context
        self._target = context.GetTarget()
        self._process = context.GetProcess()
        plugin = self._process.GetPluginName() or ""
        core = core_path(self._process)
        self.kind = TargetKind(
            is_core="core" in plugin or plugin == "minidump",
            is_remote=self._target.GetPlatform().GetName() != "host",
            pid=self._process.GetProcessID(),
            pointer_size=self._target.GetAddressByteSize(),
            big_endian=_is_big_endian(self._target, core),
            core_path=core,
        )

    def stamp(self) -> Stamp:
        return stamp_of(self._process, self.kind.is_core)

    def read(self, address: int, size: int) -> bytes | None:
        if size == 0:
            return b""
        data: bytes | None = self._process.ReadMemory(address, size, lldb.SBError())
        if data is not None and len(data) == size:
            return data
        return self._read_from_file(address, size) if self.kind.is_core else None

    def _read_from_file(self, address: int, size: int) -> bytes | None:
        """A core leaves out constant data. A file's writable data is out of date, so is refused."""
        place = self._target.ResolveLoadAddress(address)
        section = place.GetSection()
        if not section.IsValid() or section.GetPermissions() & lldb.ePermissionsWritable:
            return None
        if place.GetOffset() + size > section.GetFileByteSize():
            return None
        contents = section.GetSectionData(place.GetOffset(), size)
        data: bytes | None = contents.ReadRawData(lldb.SBError(), 0, size)
        return data if data is not None and len(data) == size else None

    def lookup(self, name: str) -> list[int]:
        if name.startswith("."):
            places = [module.FindSection(name) for module in self._target.module_iter()]
        else:
            places = [
                found.GetSymbol().GetStartAddress() for found in self._target.FindSymbols(name)
            ]
        addresses = (place.GetLoadAddress(self._target) for place in places if place.IsValid())
        return [
            address for address in dict.fromkeys(addresses) if address != lldb.LLDB_INVALID_ADDRESS
        ]

    def regions(self) -> list[Region]:
        listed = self._process.GetMemoryRegions()
        info = lldb.SBMemoryRegionInfo()
        found = []
        for index in range(listed.GetSize()):
            if listed.GetMemoryRegionAtIndex(index, info) and info.IsReadable():
                start = info.GetRegionBase()
                maps_file = (info.GetName() or "").startswith("/")
                # A minidump may not record permissions.
                writable = info.IsWritable() or self._process.GetPluginName() == "minidump"
                found.append(Region(start, info.GetRegionEnd(), writable, maps_file))
        return found

    def threads(self) -> list[OsThread]:
        process = self._process
        stop = process.GetUniqueID(), process.GetStopID(True), process.GetNumThreads()
        if stop not in _threads:
            _threads.clear()
            _threads[stop] = sorted(os_thread(thread) for thread in process)
        return list(_threads[stop])

    def selected_thread(self) -> OsThread | None:
        thread = self._context.GetThread()
        return os_thread(thread) if thread.IsValid() else None

    def thread_pointer(self, thread: OsThread) -> int | None:
        frame = self._process.GetThreadByIndexID(thread.number).GetFrameAtIndex(0)
        for name in THREAD_POINTER_REGISTERS:
            value: int = frame.FindRegister(name).GetValueAsUnsigned(0)
            if value:
                return value
        return None

    def machine(self) -> LldbMachine:
        return LldbMachine(self._process)

    def run_control(self) -> ContextManager[RunControl]:
        return run_control(self._process)


class LldbDebugger(Debugger):
    def __init__(
        self,
        debugger: lldb.SBDebugger,
        context: lldb.SBExecutionContext,
        result: lldb.SBCommandReturnObject,
    ) -> None:
        self._debugger = debugger
        self._context = context
        self._result = result

    @contextlib.contextmanager
    def target(self) -> Iterator[LldbTarget]:
        state = traps.settled_state(self._context.GetProcess())
        if state not in _STOPPED:
            raise CommandError(TARGET_RUNNING if state in _RUNNING else NO_TARGET)
        yield LldbTarget(self._context)

    def traps(self) -> traps.LldbTraps:
        return traps.traps_of(self._debugger, self._context.GetTarget())

    def sampling_ended(self, ended_by: str, detail: str | None) -> tuple[str, str | None]:
        is_trap = ended_by == "breakpoint" and traps.has_stopped(self._context.GetProcess())
        return ended_by, "Python breakpoint" if is_trap else detail

    def move_to(self, thread: lldb.SBThread) -> None:
        """For the rest of the command, after a run has stopped in that thread."""
        self._context = lldb.SBExecutionContext(thread)

    def selected_frame(self) -> SelectedFrame:
        return selected_frame(self._context.GetThread())

    def select_frame(self, number: int) -> None:
        select_frame(self._context.GetThread(), number)

    def switches(self) -> dict[str, Switch]:
        # Imported late, since they read the target through this class.
        from pyunwind_lldb_plugin import backtrace_switch, summaries

        return {
            "backtrace": backtrace_switch.BacktraceSwitch(self._debugger),
            "values": summaries.Summaries(self._debugger),
        }

    def evaluate_pointer(self, expression: str) -> int:
        return evaluate_pointer(self._context.GetThread().GetSelectedFrame(), expression)

    def write(self, text: str) -> None:
        self._result.Print(text)

    def wants_colour(self) -> bool:
        return self.terminal_width() is not None and bool(self._debugger.GetUseColor())

    def terminal_width(self) -> int | None:
        return int(self._debugger.GetTerminalWidth()) if os.isatty(1) else None

    def source_paths(self) -> SourcePaths:
        root = re.search(r"^ *Sysroot: (.+)$", self._ask("platform status"), re.MULTILINE)
        rules = self._ask("settings show target.source-map")
        pairs = re.findall(r'^ *\[\d+\] "(.*)" -> "(.*)"$', rules, re.MULTILINE)
        return SourcePaths(root[1] if root else None, tuple(pairs))

    def _ask(self, command: str) -> str:
        reply = lldb.SBCommandReturnObject()
        self._debugger.GetCommandInterpreter().HandleCommand(command, self._context, reply)
        return reply.GetOutput() or ""

    def interrupted(self) -> bool:
        return bool(self._debugger.GetCommandInterpreter().WasInterrupted())
