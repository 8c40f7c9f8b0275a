"""Traps in LLDB: watchpoints and breakpoints with script callbacks. It cannot hide a watchpoint."""

from __future__ import annotations

import contextlib
import functools
import threading
import time
from typing import Iterator

import lldb

from pyunwind.debugger import Console, Stop
from pyunwind.errors import INTERRUPTED, CommandError
from pyunwind.system import procfs
from pyunwind.traps.interface import Listener, Outcome, Place, Stride, TrapKind
from pyunwind.traps.table import IS_CORE, NEAR, NO_PROCESS, TrapTable, no_hardware
from pyunwind_lldb_plugin import adapter, ctrl_c, stop_notes, trap_hooks, watch_notice
from pyunwind_lldb_plugin.control import repeats_stops, run_control
from pyunwind_lldb_plugin.detach_log import DetachLog
from pyunwind_lldb_plugin.signal_relay import SignalRelay

_GONE = (lldb.eStateInvalid, lldb.eStateUnloaded, lldb.eStateExited, lldb.eStateDetached)
_STRIDES = {
    Stride.INTO: "thread step-inst --run-mode all-threads",
    Stride.OVER: "thread step-inst-over --run-mode all-threads",
    Stride.OUT: "thread step-out --run-mode all-threads --step-out-avoids-no-debug false",
}
_TRAP_REASONS = (lldb.eStopReasonBreakpoint, lldb.eStopReasonWatchpoint)
_SETTLING_SECONDS = 1
_STOPPING_SECONDS = 10
_FINISHING_SECONDS = 0.05
_SLOW_BYTES = 1 << 18

_tables: list[LldbTraps] = []
_releasing = threading.RLock()  # a terminal that closes both sends SIGHUP and ends LLDB's input


class _Hit:
    def __init__(self, frame: lldb.SBFrame, console: Console) -> None:
        self.thread = adapter.os_thread(frame.GetThread())
        self.console = console
        self._frame = frame

    def read(self, address: int, size: int) -> bytes | None:
        process = self._frame.GetThread().GetProcess()
        data: bytes | None = process.ReadMemory(address, size, lldb.SBError()) if size else b""
        return data if data is not None and len(data) == size else None

    def register(self, name: str) -> int | None:
        value = self._frame.FindRegister(name)
        return int(value.GetValueAsUnsigned()) if value.IsValid() else None

    def next_branch(self) -> int | None:
        target = self._frame.GetThread().GetProcess().GetTarget()
        for instruction in target.ReadInstructions(self._frame.GetPCAddress(), NEAR):
            if instruction.DoesBranch():
                return int(instruction.GetAddress().GetLoadAddress(target))
        return None

    def target(self) -> adapter.LldbTarget:
        return adapter.LldbTarget(lldb.SBExecutionContext(self._frame))


def _console_of(target: lldb.SBTarget) -> Console:
    """For output outside any command of ours."""
    debugger, result = target.GetDebugger(), lldb.SBCommandReturnObject()
    result.SetImmediateOutputFile(debugger.GetOutputFile())
    return adapter.LldbDebugger(debugger, lldb.SBExecutionContext(target), result)


class LldbTraps(TrapTable):
    def __init__(self, target: lldb.SBTarget) -> None:
        super().__init__()
        self.target = target  # LLDB's dummy target, until there is a real one
        self._process = self._live_process()
        self._executable = target.GetModuleAtIndex(0)
        self._unloads = lldb.SBListener("pyunwind traps")
        self._points: dict[Place, int] = {}  # LLDB's numbers
        self._wrappers: dict[Place, list[str]] = {}
        self._loader: int | None = None
        self._is_suspended = False
        self._suspended: list[int] = []  # all the watchpoints that were enabled before
        self._run: contextlib.ExitStack | None = None  # while a command of ours runs the target
        self._texts: list[str] = []
        self._stopped_thread = 0
        self._interrupts_until = 0.0
        self._judged_stop = -1
        self._declined_at = 0.0  # when the last hit let the process go on, if it did
        self._lasting_stop = 0  # the last that is known to last
        self._judge: int | None = None  # the thread of LLDB's that is in a callback
        self.last_stop = 0  # LLDB's number for the last stop that a trap asked for
        self._must_end = False

    def check(self) -> None:
        trap_hooks.require_hooks(self.target.GetDebugger())
        if self._live_process() is None:
            raise CommandError(IS_CORE if self._is_core() else NO_PROCESS)

    def stops_slowly(self, address: int) -> bool:
        """LLDB 19 takes a function with a cold part for one range, and decodes it at each stop."""
        ranges = self.target.ResolveLoadAddress(address).GetFunction().GetRanges()
        return any(ranges[at].GetByteSize() > _SLOW_BYTES for at in range(ranges.GetSize()))

    def listen(self, listener: Listener) -> None:
        trap_hooks.require_hooks(self.target.GetDebugger())
        super().listen(listener)
        self._follow()

    def unlisten(self, listener: Listener) -> None:
        super().unlisten(listener)
        if not self._listeners and self._loader is not None:
            self.target.BreakpointDelete(self._loader)
            self._loader = None

    def run(self, console: Console, stride: Stride | None = None) -> Outcome:
        self.check()
        if time.monotonic() < self._interrupts_until:
            self._interrupts_until = 0.0
            raise KeyboardInterrupt
        process, stops = self.target.GetProcess(), []
        self.stopped_by, self._texts, self._must_end = [], [], False
        thread = process.GetSelectedThread()
        by = functools.partial(self._take, thread, stride) if stride else None
        with run_control(process) as control, contextlib.ExitStack() as self._run:

            def watch(must_end: bool) -> None:
                if must_end:
                    self._must_end = True
                    control.request_stop()

            try:
                control.supervise(lambda: stops.append(control.resume(by)), watch)
            finally:
                self._run = None
                was_ended, self._must_end = self._must_end, False
        self._lasting_stop = process.GetStopID()
        traps, stop = self.stopped_by, stops[0]
        if stride and thread.GetStopReason() != lldb.eStopReasonPlanComplete:
            self._execute("thread plan discard 1", thread)  # or the next run would finish it
        elif stride and not (traps or stop.reason or was_ended):
            return Outcome([], Stop())
        if traps:
            process.SetSelectedThreadByID(self._stopped_thread)
            if isinstance(console, adapter.LldbDebugger):
                console.move_to(process.GetSelectedThread())
            console.write("".join(self._texts))
            return Outcome(traps, Stop())
        if was_ended and stop.reason in (None, "breakpoint"):
            stop = Stop(reason="interrupt")
        elif stop.reason is None:
            stop = Stop(reason="signal", detail="SIGSTOP")
        console.write(f"{INTERRUPTED}\n" if stop.reason == "interrupt" else self._status())
        self.update()
        return Outcome([], stop)

    def _take(self, thread: lldb.SBThread, stride: Stride) -> lldb.SBError:
        """SBThread's own steps would hold the other threads, for which this one may be waiting."""
        result, error = self._execute(_STRIDES[stride], thread), lldb.SBError()
        if not result.Succeeded():
            error.SetErrorString(result.GetError())
        return error

    def _status(self) -> str:
        return self._execute("process status").GetOutput() or ""

    def _execute(
        self, command: str, thread: lldb.SBThread | None = None
    ) -> lldb.SBCommandReturnObject:
        place = thread or self.target.GetProcess()
        result, context = lldb.SBCommandReturnObject(), lldb.SBExecutionContext(place)
        self.target.GetDebugger().GetCommandInterpreter().HandleCommand(command, context, result)
        return result

    def _is_core(self) -> bool:
        plugin = self.target.GetProcess().GetPluginName() or ""
        return "core" in plugin or plugin == "minidump"

    def _live_process(self) -> int | None:
        process = self.target.GetProcess()
        return None if process.GetState() in _GONE or self._is_core() else process.GetUniqueID()

    def _follow(self) -> None:
        debugger = self.target.GetDebugger()
        trap_hooks.install(debugger, functools.partial(_before_resume, debugger), _before_release)
        _signals.take_endings()
        mask = lldb.SBTarget.eBroadcastBitModulesUnloaded
        self.target.GetBroadcaster().AddListener(self._unloads, mask)
        if self._listeners and self._loader is None:
            self._loader = trap_hooks.break_in_loader(self.target, f"{__name__}.on_load").GetID()

    def adopt(self, target: lldb.SBTarget) -> None:
        """Moves from the dummy target to a real one, which may have a copy of its breakpoint."""
        if self._loader is not None:
            self.target.BreakpointDelete(self._loader)
        copies = trap_hooks.hidden_breakpoints(target)
        self.target, self._loader = target, copies[0] if copies else None
        if self._listeners:
            self._follow()

    def update(self, frame: lldb.SBFrame | None = None) -> None:
        """Catches up with what LLDB has done to the process. `frame` is at a library's load."""
        self.settled_state()
        process, event, was_replaced = self._live_process(), lldb.SBEvent(), False
        while self._unloads.GetNextEvent(event):  # an exec unloads even the executable
            count = lldb.SBTarget.GetNumModulesFromEvent(event)
            modules = (lldb.SBTarget.GetModuleAtIndexFromEvent(at, event) for at in range(count))
            was_replaced |= self._executable in modules
        self._executable = self.target.GetModuleAtIndex(0)
        if process != self._process:
            self._suspended = []  # LLDB leaves them disabled for the next process
        if process is None:
            self._ended(_console_of(self.target))
        elif frame or was_replaced or process != self._process:
            place = frame or self.target.GetProcess().GetSelectedThread()
            target = adapter.LldbTarget(lldb.SBExecutionContext(place))
            if was_replaced and process == self._process:
                self._replaced(target, _console_of(self.target))
            self._loaded(process, target, _console_of(self.target))
        self.suspend(False)

    def settled_state(self) -> int:
        """At its prompt, LLDB calls a process stopped while another of its threads judges a hit."""
        process, deadline = self.target.GetProcess(), time.monotonic() + _SETTLING_SECONDS
        while self._judge != threading.get_ident() and self._run is None:
            stop, state = process.GetStopID(), int(process.GetState())
            if self._judge is not None:
                deadline = time.monotonic() + _SETTLING_SECONDS
            elif state != lldb.eStateStopped or stop in (self.last_stop, self._lasting_stop):
                return state
            elif time.monotonic() > deadline or not self._may_go_on(process):
                self._lasting_stop = stop
                continue
            time.sleep(0.001)
        return int(process.GetState())

    def _may_go_on(self, process: lldb.SBProcess) -> bool:
        if not self._points and self._loader is None:
            return False
        reasons = [(each.GetStopReason(), each.GetStopReasonDataAtIndex(0)) for each in process]
        hits = {number for reason, number in reasons if reason in _TRAP_REASONS}
        is_ours = self._judged_stop == process.GetStopID() or not hits.isdisjoint(
            [*self._points.values(), self._loader]
        )
        # No thread has a reason once LLDB has begun to resume them.
        return is_ours or all(reason <= lldb.eStopReasonNone for reason, _ in reasons)

    @contextlib.contextmanager
    def judging(self) -> Iterator[None]:
        self._judge, self._judged_stop = threading.get_ident(), self.target.GetProcess().GetStopID()
        try:
            yield
        finally:
            self._judge = None

    def suspend(self, is_suspended: bool, is_ending: bool = False) -> None:
        if is_suspended == self._is_suspended:
            return
        self._is_suspended = is_suspended
        if is_suspended:
            self._suspended = self._enabled_watchpoints()
        numbers = [*self._watchpoints(), *self._suspended]
        deadline = time.monotonic() + _STOPPING_SECONDS
        while numbers and is_suspended and time.monotonic() < deadline:
            if self.settled_state() != lldb.eStateRunning:
                self._enable(False)
            elif is_ending:
                self._stop_unaided()
            else:
                self.target.GetProcess().Stop()
            # LLDB enables a watchpoint again as it finishes with a hit.
            time.sleep(_FINISHING_SECONDS)
            is_enabled = (self.target.FindWatchpointByID(each).IsEnabled() for each in numbers)
            if self.settled_state() != lldb.eStateRunning and not any(is_enabled):
                break
        self._enable(not is_suspended)

    def _stop_unaided(self) -> None:
        """LLDB's event thread may have ended and left a stop unread. `Stop` would wait in vain."""
        process, listener = self.target.GetProcess(), self.target.GetDebugger().GetListener()
        process.SendAsyncInterrupt()
        while listener.GetNextEventForBroadcaster(process.GetBroadcaster(), lldb.SBEvent()):
            pass

    def around_detach(self, is_before: bool) -> None:
        """Any of LLDB's processes may be the one. It has been halted, and the others go on."""
        if not self._is_suspended:
            self._suspended = self._enabled_watchpoints() if is_before else self._suspended
            self._enable(not is_before)

    def interrupt(self) -> bool:
        """Whether the process was running. It takes no lock of LLDB's, which a command may hold."""
        process, start = self.target.GetProcess(), time.monotonic()
        if not self.is_in_use:
            return False
        self._must_end = True  # until the user runs it again
        was_running = self._judge is not None or start < self._declined_at + _SETTLING_SECONDS
        was_running |= procfs.is_running(process.GetProcessID())
        calm = 0  # LLDB drops an interrupt that comes between a hit and the next resume
        while self._must_end and calm < 2 and time.monotonic() < start + _STOPPING_SECONDS:
            judged = self._judged_stop
            process.SendAsyncInterrupt()
            time.sleep(_FINISHING_SECONDS)
            was_hit = self._judge is not None or self._judged_stop != judged
            was_running, calm = was_running or was_hit, 0 if was_hit else calm + 1
        self._must_end = False
        return was_running

    def before_resume(self) -> None:
        self._must_end = False
        self.update()

    def take_continue(self) -> bool:
        """Stands in for LLDB's `continue` where that would end at the first declined hit."""
        process = self.target.GetProcess()
        is_at_prompt = threading.current_thread() is threading.main_thread()  # and not in an IDE
        is_stopped = process.GetState() == lldb.eStateStopped
        if not (self._points and is_at_prompt and is_stopped and repeats_stops(process)):
            return False
        console = _console_of(self.target)
        try:
            self.run(console)
        except CommandError as error:
            console.write(f"error: {error}\n")
        except KeyboardInterrupt:
            console.write(f"{INTERRUPTED}\n")
        return True

    def leave(self) -> None:
        """As LLDB ends. It takes a process that it launched with it."""
        process = self.target.GetProcess()
        parent = procfs.parent(process.GetProcessID())
        if self.is_in_use and not (parent and parent == procfs.tracer(process.GetProcessID())):
            self.interrupt()
            self.suspend(True, is_ending=True)
            process.Detach()

    @property
    def is_in_use(self) -> bool:
        return bool(self._points or self._listeners)

    @property
    def has_traps(self) -> bool:
        return bool(self._points)

    def _enabled_watchpoints(self) -> list[int]:
        """The user's own would kill the process too."""
        return [point.GetID() for point in self.target.watchpoint_iter() if point.IsEnabled()]

    def _enable(self, is_enabled: bool) -> None:
        for number in {*self._watchpoints(), *self._suspended}:
            self.target.FindWatchpointByID(number).SetEnabled(is_enabled)

    @contextlib.contextmanager
    def _whole(self) -> Iterator[None]:
        """Ctrl-C would leave a watchpoint that nothing removes. It ends the next run instead."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        with ctrl_c.noted() as presses:
            yield
        if presses:
            self._interrupts_until = time.monotonic() + _SETTLING_SECONDS

    def _watchpoints(self) -> list[int]:
        return [
            number for place, number in self._points.items() if self._takes_register(place.kind)
        ]

    def _takes_register(self, kind: TrapKind) -> bool:
        return kind is not TrapKind.EXECUTE  # lldb-server has no hardware breakpoints on x86-64

    def _user_registers(self) -> int:
        ours = self._watchpoints()
        return sum(
            (point.GetWatchSize() + 7) // 8
            for point in self.target.watchpoint_iter()
            if point.GetID() not in ours and point.IsEnabled()
        )

    def _insert(self, place: Place) -> None:
        self._follow()
        names: list[str] = []
        with trap_hooks.noting_wrappers(self.target.GetDebugger(), names):
            point = self._break(place) if place.kind is TrapKind.EXECUTE else self._watch(place)
        self._points[place], self._wrappers[place] = point.GetID(), names
        _listen_for_detach()

    def _break(self, place: Place) -> lldb.SBBreakpoint:
        point = self.target.BreakpointCreateByAddress(place.address)
        if not point.GetNumResolvedLocations():
            self.target.BreakpointDelete(point.GetID())
            raise CommandError(f"LLDB cannot set a breakpoint at {place.address:#x}.")
        point.SetScriptCallbackFunction(f"{__name__}.on_breakpoint")
        trap_hooks.hide(self.target, point)
        return point

    def _watch(self, place: Place) -> lldb.SBWatchpoint:
        for other in self.target.watchpoint_iter():
            if other.GetWatchAddress() == place.address:  # LLDB would replace it
                raise CommandError(
                    f"Watchpoint {other.GetID()} is at {place.address:#x}, and LLDB allows only one"
                    " there.\nDelete it first."
                )
        # LLDB prints no notice for a read watchpoint, which on x86-64 sees writes too.
        options, error = lldb.SBWatchpointOptions(), lldb.SBError()
        options.SetWatchpointTypeRead(place.kind is TrapKind.ACCESS)
        if place.kind is TrapKind.WRITE:
            options.SetWatchpointTypeWrite(lldb.eWatchpointWriteTypeAlways)
        # The first byte is enough, as any access to the word counts. A wider one would spoil the
        # register: lldb-server sets the next address under the old size, which Linux may refuse.
        point = self.target.WatchpointCreateByAddress(place.address, 1, options, error)
        if error.Fail() or not point.IsValid():
            if self._user_registers():
                raise self._no_register()
            raise no_hardware((error.GetCString() or "LLDB refused").rstrip(".\n"))
        call = f"return {__name__}.on_watchpoint(frame, wp)"
        command = f"watchpoint command add -s python -o '{call}' {point.GetID()}"
        if not self._execute(command).Succeeded():  # as after a Ctrl-C that LLDB has noted
            self.target.DeleteWatchpoint(point.GetID())
            raise CommandError(INTERRUPTED)
        return point

    def _delete(self, place: Place) -> None:
        number = self._points.pop(place)
        if place.kind is TrapKind.EXECUTE:
            self.target.BreakpointDelete(number)
        else:
            self.target.DeleteWatchpoint(number)
        trap_hooks.forget_wrappers(self.target.GetDebugger(), self._wrappers.pop(place))
        _listen_for_detach()

    def on_hit(self, frame: lldb.SBFrame, number: int, is_watchpoint: bool) -> bool:
        for place, each in self._points.items():
            if each == number and self._takes_register(place.kind) == is_watchpoint:
                break
        else:
            return False
        hit = _Hit(frame, _console_of(self.target))
        if self._run is None:
            self.stopped_by = []
        with self.judging():
            if self._is_suspended:
                self._enable(False)
            text = "" if self._is_suspended else self.dispatch(place, hit)
        if text is None and self._must_end and self._run is None:
            text = f"{INTERRUPTED}\n"
        self._declined_at = time.monotonic() if text is None else 0.0
        if text is not None:
            self.last_stop = self.target.GetProcess().GetStopID()
        elif not self._must_end:
            stop_notes.note_declined(frame.GetThread())
        if self._run is None:
            if text:
                hit.console.write(text)
            return text is not None
        if text is None and not self._must_end:  # an interrupt amid many hits can be lost
            return False
        if text is not None:
            self._texts.append(text)
            self._stopped_thread = hit.thread.tid
        if place.kind is TrapKind.WRITE:
            self._run.enter_context(watch_notice.withheld(self.target.GetDebugger()))
        return True


def _table_of(target: lldb.SBTarget) -> LldbTraps | None:
    dummy = target.GetDebugger().GetDummyTarget()
    _tables[:] = [table for table in _tables if table.target.IsValid()]
    table = next((each for each in _tables if each.target == target), None)
    if table is None:
        table = next((each for each in _tables if each.target == dummy), None)
        if table is not None:
            table.adopt(target)
    return table


def traps_of(debugger: lldb.SBDebugger, target: lldb.SBTarget) -> LldbTraps:
    target = target if target.IsValid() else debugger.GetDummyTarget()
    table = _table_of(target)
    if table is None:
        table = LldbTraps(target)
        _tables.append(table)
    table.update()
    return table


def settled_state(process: lldb.SBProcess) -> int:
    table = next((each for each in _tables if each.target == process.GetTarget()), None)
    return table.settled_state() if table else int(process.GetState())


def has_stopped(process: lldb.SBProcess) -> bool:
    """Whether the process is stopped for a trap."""
    table = _table_of(process.GetTarget())
    return table is not None and table.last_stop == process.GetStopID()


def _before_resume(debugger: lldb.SBDebugger, is_continue: bool) -> bool:
    target = debugger.GetSelectedTarget()
    if target.IsValid() and (table := _table_of(target)):
        table.before_resume()
        if is_continue and table.take_continue():
            return True
    _guard_ctrl_c()
    return False


def _before_release(is_ending: bool) -> None:
    with _releasing:
        for table in _tables:
            table.suspend(True, is_ending)
    _guard_ctrl_c()  # for a launch


def _guard_ctrl_c() -> None:
    if any(table.is_in_use for table in _tables):
        _signals.take_ctrl_c()


def _listen_for_detach() -> None:
    _detaches.turn(any(table.has_traps for table in _tables))


def _around_detach(is_before: bool) -> None:
    for table in _tables:
        if table.has_traps:
            table.around_detach(is_before)


def _interrupt() -> bool:
    return sum(table.interrupt() for table in _tables) > 0


def _leave() -> None:
    with _releasing:
        for table in _tables:
            table.leave()


_detaches = DetachLog(lambda: _around_detach(True), lambda: _around_detach(False))
_signals = SignalRelay(_interrupt, _leave)


def _table_at(frame: lldb.SBFrame) -> LldbTraps | None:
    return _table_of(frame.GetThread().GetProcess().GetTarget())


def on_load(frame: lldb.SBFrame, _location: object, _names: object) -> bool:
    if table := _table_at(frame):
        with table.judging():
            table.update(frame)
        stop_notes.note_declined(frame.GetThread())
    return False


def on_breakpoint(frame: lldb.SBFrame, location: lldb.SBBreakpointLocation, _names: object) -> bool:
    table = _table_at(frame)
    return bool(table and table.on_hit(frame, location.GetBreakpoint().GetID(), False))


def on_watchpoint(frame: lldb.SBFrame, point: lldb.SBWatchpoint) -> bool:
    table = _table_at(frame)
    return bool(table and table.on_hit(frame, point.GetID(), True))
