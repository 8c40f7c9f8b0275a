"""Python frames in the `bt` of LLDB 22, and in the stacks that it gives to an IDE."""

from __future__ import annotations

import contextlib
from typing import Dict, Iterator

import lldb
from lldb.plugins.scripted_frame_provider import ScriptedFrameProvider
from lldb.plugins.scripted_process import ScriptedFrame

from pyunwind.machine import OsThread
from pyunwind.session.backtrace import BacktraceReader, Line
from pyunwind_lldb_plugin.adapter import LldbDebugger, LldbTarget
from pyunwind_lldb_plugin.machine import LldbMachine

READER = BacktraceReader()


class _Contexts(Dict[Line, lldb.SBSymbolContext]):
    """LLDB copies a context, so all the frames at one line can share it."""

    def __init__(self, module: lldb.SBModule) -> None:
        self._module = module

    def __missing__(self, line: Line) -> lldb.SBSymbolContext:
        context = self[line] = lldb.SBSymbolContext()
        context.SetModule(self._module)  # without one, LLDB's look-up of the pc erases the line
        if line.file:
            entry = lldb.SBLineEntry()
            entry.SetFileSpec(lldb.SBFileSpec(line.file, False))
            entry.SetLine(line.line or 0)
            context.SetLineEntry(entry)
        return context


_contexts: dict[object, _Contexts] = {}  # of the last stop alone


def _stop_of(process: lldb.SBProcess) -> object:
    return process.GetUniqueID(), process.GetStopID(True)


def _contexts_of(process: lldb.SBProcess) -> _Contexts:
    stop = _stop_of(process)
    if stop not in _contexts:
        _contexts.clear()
        _contexts[stop] = _Contexts(process.GetTarget().GetModuleAtIndex(0))
    return _contexts[stop]


class _PythonFrame(ScriptedFrame):  # type: ignore[misc]
    """It is artificial, as its base class says, so `finish` passes over it."""

    # The base's is slow, and sets up registers.
    def __init__(self, index: int, name: str, context: lldb.SBSymbolContext) -> None:
        self._context = context
        self._index = index
        self.name = name

    def get_id(self) -> int:
        return self._index

    def get_pc(self) -> int:
        """LLDB's API tells these frames apart by it, and would else give the first for each."""
        return self._index

    def get_symbol_context(self) -> lldb.SBSymbolContext:
        return self._context

    def get_display_function_name(self) -> str:
        return self.name

    def get_variables(self, _filters: object = None) -> lldb.SBValueList:
        return lldb.SBValueList()  # without a list, any expression in this frame crashes LLDB

    def get_register_info(self) -> None:
        return None  # LLDB would use any registers after it has freed their description

    def get_register_context(self) -> None:
        return None


class _Target(LldbTarget):
    def __init__(self, context: lldb.SBExecutionContext, frames: lldb.SBFrameList) -> None:
        super().__init__(context)
        self._frames = frames

    def thread_pointer(self, thread: OsThread) -> int | None:
        """Only frame #0 has it."""
        is_own = thread.number == self._frames.GetThread().GetIndexID()
        return None if is_own else super().thread_pointer(thread)


class _Debugger(LldbDebugger):
    def __init__(self, process: lldb.SBProcess, frames: lldb.SBFrameList) -> None:
        context = lldb.SBExecutionContext(process)
        super().__init__(process.GetTarget().GetDebugger(), context, lldb.SBCommandReturnObject())
        self._frames = frames

    @contextlib.contextmanager
    def target(self) -> Iterator[LldbTarget]:
        with super().target():
            yield _Target(self._context, self._frames)


class PythonFrames(ScriptedFrameProvider):  # type: ignore[misc]
    """LLDB makes one for each thread at each stop.

    Python frames follow the native frame that runs them. Stepping needs a real frame #0, and
    `thread return` a real caller.

    Two things deadlock LLDB: any call into it while its event thread asks for frame #0, and a look
    at a frame that has been handed back. So frame #0 is never looked at.
    """

    def __init__(self, input_frames: lldb.SBFrameList, _arguments: object) -> None:
        self._entries: list[int | Line] = [0]
        self._frames = input_frames
        self._contexts: _Contexts | None = None
        self._rest = _later_entries(input_frames)

    @staticmethod
    def get_description() -> str:
        return "Python frames, from pyunwind"

    def get_frame_at_index(self, index: int) -> int | _PythonFrame | None:
        if index >= len(self._entries):
            # `_rest` works out a thread's whole stack for its first entry.
            self._entries += self._rest
            if index >= len(self._entries):
                return None
        entry = self._entries[index]
        if isinstance(entry, int):
            return entry
        if self._contexts is None:
            self._contexts = _contexts_of(self._frames.GetThread().GetProcess())
        return _PythonFrame(index, entry.function, self._contexts[entry])


def _later_entries(frames: lldb.SBFrameList) -> Iterator[int | Line]:
    handle = frames.GetThread()
    process, count = handle.GetProcess(), frames.GetSize()
    thread = OsThread(handle.GetIndexID(), handle.GetThreadID())
    backtrace = READER.read(_Debugger(process, frames), thread, _stop_of(process))
    if not backtrace.stacks:
        yield from range(1, count)
        return
    describe = LldbMachine(process).describe
    callers = [describe(frames.GetFrameAtIndex(index)) for index in range(1, count)]
    for index, lines in enumerate(backtrace.groups_from_callers(callers)):
        if 0 < index < count:
            yield index
        yield from lines
