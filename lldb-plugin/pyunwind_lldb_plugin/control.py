"""Resuming and stopping LLDB's target, quietly."""

from __future__ import annotations

import contextlib
import functools
import os
from concurrent import futures
from typing import Callable, Iterator

import lldb

from pyunwind.debugger import Stop, is_request, stop_at
from pyunwind.sampling.qemu import check_not_qemu
from pyunwind.sampling.watcher import WATCH_SECONDS
from pyunwind.system import procfs
from pyunwind_lldb_plugin import ctrl_c, stop_notes

_SETTINGS = {"target.process.follow-fork-mode": "parent", "target.process.stop-on-exec": "true"}
_BREAKS = (lldb.eStopReasonBreakpoint, lldb.eStopReasonWatchpoint)
_CRASHES = (lldb.eStopReasonException, lldb.eStopReasonInstrumentation)


def _change(
    cleanup: contextlib.ExitStack, debugger: lldb.SBDebugger, name: str, value: str
) -> None:
    instance = debugger.GetInstanceName()
    before = lldb.SBDebugger.GetInternalVariableValue(name, instance).GetStringAtIndex(0)
    if before and before != value:
        lldb.SBDebugger.SetInternalVariable(name, value, instance)
        cleanup.callback(lldb.SBDebugger.SetInternalVariable, name, before, instance)


def _intercept(cleanup: contextlib.ExitStack, signals: lldb.SBUnixSignals, number: int) -> None:
    """Makes LLDB stop for a signal, and keep it from the target."""
    cleanup.callback(signals.SetShouldStop, number, signals.GetShouldStop(number))
    cleanup.callback(signals.SetShouldSuppress, number, signals.GetShouldSuppress(number))
    signals.SetShouldStop(number, True)
    signals.SetShouldSuppress(number, True)


def _was_sent_by_kill(thread: lldb.SBThread) -> bool:
    return not thread.GetSiginfo().GetChildMemberWithName("si_code").GetValueAsSigned(-1)


def _is_at_own_breakpoint(thread: lldb.SBThread) -> bool:
    """LLDB's, as in the loader, or a declined trap. It shows if another thread stops as well."""
    if thread.GetStopReason() not in _BREAKS:
        return False
    numbers = map(thread.GetStopReasonDataAtIndex, range(0, thread.GetStopReasonDataCount(), 2))
    is_negative = [number >= 1 << 63 for number in numbers]
    return (bool(is_negative) and all(is_negative)) or stop_notes.was_declined(thread)


def _is_local(pid: int) -> bool:
    """LLDB cannot tell its own lldb-server from one on another host."""
    return procfs.parent(procfs.tracer(pid)) == os.getpid()


def repeats_stops(process: lldb.SBProcess) -> bool:
    """Whether each stop of one thread shows as a SIGSTOP in the others."""
    return _is_local(process.GetProcessID()) and procfs.is_nested(process.GetProcessID())


class LldbControl:
    def __init__(self, process: lldb.SBProcess, cleanup: contextlib.ExitStack) -> None:
        self._presses = cleanup.enter_context(ctrl_c.noted())  # until all is put back
        self._pid = process.GetProcessID()
        self.is_local = _is_local(self._pid)
        self._repeats_stops = repeats_stops(process)
        self._is_aside = False
        self._process = process
        self._debugger = process.GetTarget().GetDebugger()
        self._signals = process.GetUnixSignals()
        self._home = process.GetSelectedThread().GetThreadID()  # the thread to leave selected
        self._asked = False
        self._undelivered: list[int] = []  # threads with a signal that is to pass without a stop
        cleanup.callback(lambda: process.SetSelectedThreadByID(self._home))
        cleanup.callback(self._debugger.SetAsync, self._debugger.GetAsync())
        self._debugger.SetAsync(False)
        for name, value in _SETTINGS.items():
            _change(cleanup, self._debugger, name, value)
        _intercept(cleanup, self._signals, self._signals.GetSignalNumberFromName("SIGSTOP"))
        self._take_repeated_stops()

    def supervise(self, work: Callable[[], None], watch: Callable[[bool], None]) -> None:
        was_interrupted = self._debugger.GetCommandInterpreter().WasInterrupted
        # Only the command's own thread hears of Ctrl-C, so the work goes to another.
        with futures.ThreadPoolExecutor(1) as executor:
            job = executor.submit(work)
            while not job.done():
                try:
                    futures.wait([job], WATCH_SECONDS)
                    watch(bool(self._presses) or was_interrupted())
                except KeyboardInterrupt:
                    watch(True)
            job.result()

    def finish(self, take_signals: Callable[[int], None]) -> None:
        for tid in self._undelivered if self.is_local else ():  # a detach would lose their signals
            take_signals(tid)

    def resume(self, by: Callable[[], lldb.SBError] | None = None) -> Stop:
        """`by` takes the place of a plain `continue`."""
        stop = self._continue(by or self._process.Continue)
        while stop.reason not in ("exit", "error"):
            is_stray = not stop.reason and self._has_stray_stops()
            self._take_repeated_stops()
            if not is_stray:
                break
            stop = self._continue(self._process.Continue)
        return stop

    def _has_stray_stops(self) -> bool:
        """Whether lldb-server stopped the threads for LLDB's own ends, and then reported that."""
        if not self._repeats_stops or self._is_aside:
            return False
        reasons = {thread.GetStopReason() for thread in self._process}
        if lldb.eStopReasonPlanComplete in reasons:
            return False
        return lldb.eStopReasonTrace in reasons or any(map(_is_at_own_breakpoint, self._process))

    def _take_repeated_stops(self) -> None:
        """In another PID namespace a signal has no sender, so lldb-server does not know its own.

        It answers each by signalling the threads that it has yet to hear from. They would all stop
        again as soon as they resumed, for ever. A thread that resumes alone sets off no others.
        """
        if not self._repeats_stops or self._is_aside:
            return
        for tid in procfs.thread_ids(self._pid):
            if procfs.awaits_stop(self._pid, tid) and self._process.GetThreadByID(tid).IsValid():
                with stop_notes.same_stop(self._process), self.aside(tid):
                    self._process.Continue()

    def _continue(self, by: Callable[[], lldb.SBError]) -> Stop:
        error = by()
        asked, self._asked = self._asked, False
        state = self._process.GetState()
        if state == lldb.eStateExited:
            status = self._process.GetExitStatus()  # -1 if it ended while LLDB was resuming it
            return Stop(reason="exit", detail=f"status {status}" if status >= 0 else None)
        if error.Fail() or state not in (lldb.eStateStopped, lldb.eStateCrashed):
            return Stop(reason="error", detail=error.GetCString() or "the process was lost")
        requested, other, self._undelivered = False, Stop(), []
        for thread in map(self._process.GetThreadAtIndex, range(self._process.GetNumThreads())):
            if thread.GetStopReason() == lldb.eStopReasonNone:
                continue  # most threads, at every tick
            number = self._passing_signal(thread)
            if number and not self._signals.GetShouldStop(number):
                self._undelivered.append(thread.GetThreadID())
            stop = Stop() if thread.IsSuspended() else self._explain(thread, asked)
            requested |= stop.requested
            if stop.reason and not other.reason:
                other, self._home = stop, thread.GetThreadID()
        requested |= not other.reason
        return other._replace(requested=requested)

    def _passing_signal(self, thread: lldb.SBThread) -> int:
        """The signal that the thread gets when it resumes, or 0."""
        if thread.GetStopReason() != lldb.eStopReasonSignal:
            return 0
        number: int = thread.GetStopReasonDataAtIndex(0)
        return 0 if self._signals.GetShouldSuppress(number) else number

    def _explain(self, thread: lldb.SBThread, asked: bool) -> Stop:
        reason = thread.GetStopReason()
        if reason == lldb.eStopReasonSignal:
            name = self._signals.GetSignalAsCString(thread.GetStopReasonDataAtIndex(0))
            if is_request(name, asked):
                return Stop(requested=True)
            # One that does not stop the target can still coincide with a stop.
            stops = self._signals.GetShouldStop(thread.GetStopReasonDataAtIndex(0))
            return Stop(reason="signal", detail=name) if stops else Stop()
        if reason in _BREAKS and not _is_at_own_breakpoint(thread):
            function = thread.GetFrameAtIndex(0).GetFunctionName()
            kind = "breakpoint" if reason == lldb.eStopReasonBreakpoint else "watchpoint"
            return stop_at(kind, thread.GetStopReasonDataAtIndex(0), function)
        if reason == lldb.eStopReasonTrace and _was_sent_by_kill(thread):
            return Stop(reason="signal", detail="SIGTRAP")  # which lldb-server takes for a step
        if reason in _CRASHES:
            return Stop(reason="signal", detail=thread.GetStopDescription(256))
        return Stop(reason="exec") if reason == lldb.eStopReasonExec else Stop()

    def request_stop(self) -> None:
        self._asked = True
        self._process.SendAsyncInterrupt()

    @contextlib.contextmanager
    def aside(self, tid: int) -> Iterator[None]:
        thread = self._process.GetThreadByID(tid)
        number = self._passing_signal(thread)
        is_fault = number and "fault address" in thread.GetStopDescription(256)
        with contextlib.ExitStack() as cleanup:
            self._is_aside = True
            cleanup.callback(setattr, self, "_is_aside", False)
            for other in self._process:
                if thread.IsValid() and other.GetThreadID() != tid and not other.IsSuspended():
                    other.Suspend()
                    cleanup.callback(other.Resume)
            if not number or not self._signals.GetShouldStop(number):
                yield
                return
            # LLDB cannot queue a signal. So this one is withheld, and then raised again.
            _intercept(cleanup, self._signals, number)
            yield
            if self._process.GetState() != lldb.eStateStopped:
                return
            if is_fault:  # only the instruction itself can raise it with its address
                thread.StepInstruction(False)
            else:
                os.kill(self._pid, number)
                self._process.Continue()


def _ask(process: lldb.SBProcess, command: str) -> str:
    result = lldb.SBCommandReturnObject()
    interpreter = process.GetTarget().GetDebugger().GetCommandInterpreter()
    interpreter.HandleCommand(command, lldb.SBExecutionContext(process), result, False)
    return result.GetOutput() or ""


@contextlib.contextmanager
def run_control(process: lldb.SBProcess) -> Iterator[LldbControl]:
    check_not_qemu(functools.partial(_ask, process), "process plugin packet send")
    with contextlib.ExitStack() as cleanup:
        yield LldbControl(process, cleanup)
