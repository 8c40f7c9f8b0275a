"""One step of a Python thread: keeps the traps that the library asks for, and runs the target."""

from __future__ import annotations

from pyunwind.binding.runtime import Runtime
from pyunwind.binding.stepper import Progress, State, Stepper, watches_of
from pyunwind.debugger import Debugger
from pyunwind.errors import CommandError
from pyunwind.session.inferior import open_session
from pyunwind.traps.interface import Hit, Outcome, Stride, Trap, TrapKind


class OtherStopError(Exception):
    """Something else has stopped the target, and has been reported."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class LineStep:
    def __init__(self, debugger: Debugger, stepper: Stepper, tid: int, fetch: int) -> None:
        """`fetch` is where a breakpoint would watch the instruction from which the step starts."""
        self.progress = Progress()
        self.tid = tid
        self.pauses_at_instructions = False  # `resume` then returns at each one of the bytecode
        self._fetch = fetch
        self._debugger = debugger
        self._stepper = stepper
        self._table = debugger.traps()
        self._traps: dict[tuple[int, int, bool, int | None], Trap] = {}
        self._failure: CommandError | None = None

    @property
    def is_done(self) -> bool:
        return bool(self.progress.state != State.RUNNING)

    def advance(self, runtime: Runtime, tid: int | None = None) -> None:
        self.progress = self._stepper.advance(runtime)
        if self.progress.has_moved and tid:
            self.tid = tid
        if self.is_done:  # `close` removes the traps, once the debugger has done with this hit
            return
        only = None if self.progress.in_any_thread else self.tid
        wanted = [(*watch, only) for watch in watches_of(self.progress)]
        for key in set(self._traps).difference(wanted):
            self._table.remove(self._traps.pop(key))
        for key in wanted:
            if key not in self._traps:
                address, size, with_reads, _ = key
                kind = TrapKind.ACCESS if with_reads else TrapKind.WRITE
                self._traps[key] = self._table.add(kind, address, self._on_hit, size, only)

    def resume(self, stride: Stride | None = None) -> None:
        """Runs the target once: by default as far as it safely can."""
        if stride is None and self.progress.single_steps:
            stride = Stride.OVER
        outcome = self._table.run(self._debugger, stride)
        if self._failure:
            raise self._failure
        others = [trap for trap in outcome.traps if trap.callback != self._on_hit]
        if outcome.stop.reason or not all(map(self._is_at_start, others)):
            raise OtherStopError(outcome)
        if self.progress.single_steps and not outcome.traps:
            with self._debugger.target() as target, open_session(target, self._debugger) as session:
                self.advance(session.runtime)

    def close(self) -> None:
        while self._traps:
            self._table.remove(self._traps.popitem()[1])

    def _is_at_start(self, trap: Trap) -> bool:
        """To 3.10 a step stops before the fetch, so a breakpoint on its line is hit by the next."""
        fetch, self._fetch = self._fetch, 0
        if trap.place.address != fetch or self.progress.instructions:
            return False
        with self._debugger.target() as target:
            thread = target.selected_thread()
        return thread is not None and thread.tid == self.tid

    def _on_hit(self, hit: Hit) -> str | None:
        if self.is_done:
            return ""
        before = self.progress
        try:
            with open_session(hit.target(), hit.console) as session:
                self.advance(session.runtime, hit.thread.tid)
        except CommandError as error:
            self._failure = error
            return ""
        now = self.progress
        is_paused = self.pauses_at_instructions and now.instructions != before.instructions
        return "" if self.is_done or is_paused or now.single_steps or before.single_steps else None
