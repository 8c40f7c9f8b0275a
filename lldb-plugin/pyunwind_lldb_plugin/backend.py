"""LLDB as the launcher drives it: attaching, opening a core, and letting go."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import threading

import lldb

from pyunwind.machine import CRASH_SIGNALS
from pyunwind.system import procfs
from pyunwind_launcher.driver import WITHHELD, Refused, StopSignal, drive
from pyunwind_launcher.job import path_of
from pyunwind_lldb_plugin.adapter import LldbTarget

_INTERNAL_BREAKPOINTS = range(-1, -64, -1)
_RETURN_SECONDS = 0.5


def _signal_of(thread: lldb.SBThread) -> tuple[int, int]:
    """The number and the sender of the signal that it is stopped for."""
    info = thread.GetSiginfo()
    number = info.GetChildMemberWithName("si_signo").GetValueAsSigned(0)
    return number, info.GetValueForExpressionPath("._sifields._kill.si_pid").GetValueAsSigned(0)


def _spellable(path: str) -> str:
    """LLDB's API takes only UTF-8."""
    try:
        return os.fsencode(path).decode()
    except UnicodeError:
        return path_of(os.open(path, os.O_RDONLY))


class LldbBackend:
    def __init__(self, debugger: lldb.SBDebugger) -> None:
        self._debugger = debugger
        self._process = lldb.SBProcess()
        self._was_stopped = False
        debugger.SetAsync(False)

    def _opened(self, process: lldb.SBProcess, error: lldb.SBError) -> None:
        if error.Fail() or not process.IsValid() or not process.GetNumThreads():
            raise Refused(error.GetCString() or "it has no threads")
        self._process = process

    def attach(self, pid: int, was_stopped: bool) -> None:
        error, target = lldb.SBError(), self._debugger.CreateTarget("")
        self._opened(target.Attach(lldb.SBAttachInfo(pid), error), error)
        self._was_stopped = was_stopped
        signals = self._process.GetUnixSignals()
        for number in map(signals.GetSignalAtIndex, range(signals.GetNumSignals())):
            name = signals.GetSignalAsCString(number)
            signals.SetShouldStop(number, name in CRASH_SIGNALS + WITHHELD)
            signals.SetShouldNotify(number, name in CRASH_SIGNALS + WITHHELD)
            signals.SetShouldSuppress(number, name in WITHHELD)
        if not was_stopped:
            self._return_swallowed_signals()

    def _return_swallowed_signals(self) -> None:
        """lldb-server takes a thread's first signal for its own SIGSTOP, which then still waits."""
        pid = self._process.GetProcessID()
        for tid in procfs.thread_ids(pid):
            thread = self._process.GetThreadByID(tid)
            if thread.IsValid() and procfs.awaits_stop(pid, tid):
                number, _sender = _signal_of(thread)
                self._take_stop(tid)
                if number not in (0, signal.SIGSTOP):
                    self._send(tid, number)

    def _send(self, tid: int, number: int) -> None:
        ctypes.CDLL(None).tgkill(self._process.GetProcessID(), tid, int(number))

    def _take_stop(self, tid: int) -> None:
        """Resumes one thread that a SIGSTOP awaits. It gets its signal, and runs no code."""
        with contextlib.ExitStack() as cleanup:
            for other in self._process:
                if other.GetThreadID() != tid:
                    other.Suspend()
                    cleanup.callback(other.Resume)
            # A SIGCONT from outside discards the SIGSTOP.
            fallback = threading.Timer(_RETURN_SECONDS, self._process.SendAsyncInterrupt)
            fallback.start()
            cleanup.callback(fallback.cancel)
            self._process.Continue()

    def open_core(self, path: str, executable: str | None) -> None:
        error = lldb.SBError()
        target = self._debugger.CreateTarget(_spellable(executable or ""), None, None, False, error)
        if not target.IsValid():
            raise Refused(error.GetCString())
        self._opened(target.LoadCore(path, error), error)

    def target(self) -> LldbTarget:
        return LldbTarget(lldb.SBExecutionContext(self._process))

    def stop_signals(self) -> list[StopSignal]:
        # lldb-server gives every thread the siginfo of the one that it reported.
        return [
            StopSignal(each.GetThreadID(), each.GetStopReasonDataAtIndex(0), _signal_of(each)[1])
            for each in self._process
            if each.GetStopReason() == lldb.eStopReasonSignal
        ]

    def _pass_stop(self, stop: StopSignal) -> None:
        """lldb-server resumes a thread that a signal has stopped, but the kernel remembers it."""
        pid, signals = self._process.GetProcessID(), self._process.GetUnixSignals()
        signals.SetShouldSuppress(stop.number, False)
        self._send(stop.tid, signal.SIGSTOP)
        self._take_stop(stop.tid)
        signals.SetShouldSuppress(stop.number, True)
        for tid in procfs.thread_ids(pid):  # one of these would stop it even after a SIGCONT
            if procfs.awaits_stop(pid, tid) and self._process.GetThreadByID(tid).IsValid():
                self._take_stop(tid)

    def _deliver_crashes(self) -> None:
        """A detach would drop them."""
        signals = self._process.GetUnixSignals()
        crashed = [
            thread.GetThreadID()
            for thread in self._process
            if thread.GetStopReason() == lldb.eStopReasonSignal
            and signals.GetSignalAsCString(thread.GetStopReasonDataAtIndex(0)) in CRASH_SIGNALS
        ]
        for tid in crashed:
            if self._process.GetState() == lldb.eStateStopped:
                self._send(tid, signal.SIGSTOP)
                self._take_stop(tid)

    def _leave_stopped(self) -> None:
        """lldb-server sends SIGCONT as it detaches. If it dies instead, the stop is kept."""
        for number in _INTERNAL_BREAKPOINTS:
            self._process.GetTarget().FindBreakpointByID(number).SetEnabled(False)
        server = procfs.tracer(self._process.GetProcessID())
        if procfs.parent(server) == os.getpid():
            os.kill(server, signal.SIGKILL)

    def detach(self, stop: StopSignal | None) -> None:
        is_stopped = self._process.GetState() == lldb.eStateStopped
        if is_stopped and not self._was_stopped:
            self._deliver_crashes()
        if stop:
            self._pass_stop(stop)
        if stop or self._was_stopped:
            self._leave_stopped()
            self._process.Detach()  # which fails, without its server
        elif (error := self._process.Detach()).Fail():
            raise Refused(error.GetCString())


def main(debugger: lldb.SBDebugger) -> None:
    drive(LldbBackend(debugger))
