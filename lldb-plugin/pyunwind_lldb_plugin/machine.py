"""Native frames, registers and signals, from LLDB."""

from __future__ import annotations

import itertools
import os

import lldb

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


def _function(frame: lldb.SBFrame) -> str | None:
    name: str | None = frame.GetFunctionName()
    if name and frame.GetSymbol().GetType() == lldb.eSymbolTypeTrampoline:
        return f"{name}@plt"  # as in GDB
    return None if not name or name.startswith("___lldb_unnamed_symbol") else name


def _source(frame: lldb.SBFrame) -> tuple[str, int] | None:
    entry = frame.GetLineEntry()
    path = entry.GetFileSpec().fullpath if entry.IsValid() and entry.GetLine() else None
    return (os.path.normpath(path), entry.GetLine()) if path else None


def _futex_call(frame: lldb.SBFrame) -> FutexCall | None:
    for names in CALL_REGISTERS:
        registers = [frame.FindRegister(name) for name in names]
        if all(register.IsValid() for register in registers):
            return futex_call_of([register.GetValueAsUnsigned(0) for register in registers])
    return None


class LldbMachine:
    def __init__(self, process: lldb.SBProcess) -> None:
        self._process = process
        # GDB names the program, but no library, by the file that its link leads to.
        self._program = process.GetTarget().GetExecutable().fullpath
        self._real_program = self._program and os.path.realpath(self._program)

    def _path(self, module: lldb.SBModule) -> str | None:
        path: str | None = module.GetFileSpec().fullpath
        return self._real_program if path == self._program else path

    def module_at(self, address: int) -> str | None:
        module = self._process.GetTarget().ResolveLoadAddress(address).GetModule()
        return self._path(module) if module.IsValid() else None

    def variable_at(self, address: int) -> tuple[str, int] | None:
        target = self._process.GetTarget()
        symbol = target.ResolveLoadAddress(address).GetSymbol()
        if not symbol.IsValid() or symbol.IsSynthetic() or not symbol.GetName():
            return None
        return symbol.GetName(), address - symbol.GetStartAddress().GetLoadAddress(target)

    def describe(self, frame: lldb.SBFrame, with_source: bool = False) -> NativeFrame:
        module, source = self._path(frame.GetModule()), _source(frame) if with_source else None
        return NativeFrame(frame.GetPC(), frame.GetSP(), _function(frame), module, source)

    def unwind(
        self, thread: OsThread, most: int = MAX_NATIVE_FRAMES, with_source: bool = False
    ) -> Unwind:
        handle = self._process.GetThreadByIndexID(thread.number)
        frames, numbers, end = [], [], 0
        for number in itertools.count():
            frame = handle.GetFrameAtIndex(number)
            if not frame.IsValid():
                break
            if hasattr(frame, "IsSynthetic") and frame.IsSynthetic():  # from a frame provider
                continue
            frames.append(self.describe(frame, with_source))
            numbers.append(number)
            end = frame.GetCFA()
            if len(frames) == most:
                break
        return Unwind(frames, 0 if end == lldb.LLDB_INVALID_ADDRESS else end, numbers=numbers)

    def futex_calls(self, threads: list[OsThread]) -> list[FutexCall | None]:
        handles = (self._process.GetThreadByIndexID(thread.number) for thread in threads)
        return [_futex_call(handle.GetFrameAtIndex(0)) for handle in handles]

    def signal(self) -> Signal | None:
        signals = self._process.GetUnixSignals()
        for thread in self._process:
            if thread.GetStopReason() == lldb.eStopReasonSignal:
                number = thread.GetStopReasonDataAtIndex(0)
                name = signals.GetSignalAsCString(number)
                if name and name not in DEBUGGER_SIGNALS and signals.GetShouldStop(number):
                    return Signal(name, OsThread(thread.GetIndexID(), thread.GetThreadID()))
        return None
