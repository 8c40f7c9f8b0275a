"""The breakpoints of `py-break --raise`, for one inferior. They outlive its processes."""

from __future__ import annotations

import contextlib
import functools
import os
import re
from typing import Any

from pyunwind.breakpoints.breakpoint import Breakpoint
from pyunwind.breakpoints.breakpoint_list import breakpoints_of
from pyunwind.breakpoints.code_place import CodePlace
from pyunwind.breakpoints.raise_watch import Raise, RaiseWatch
from pyunwind.debugger import Console, Target
from pyunwind.errors import CommandError, NotPythonError
from pyunwind.expressions.evaluator import Expression
from pyunwind.expressions.scope import Scope
from pyunwind.session.frame_sources import check_sources, sources_of
from pyunwind.session.inferior import Session, open_session
from pyunwind.text import console_style
from pyunwind.traps.interface import Event, Hit, Trap, TrapKind, Traps
from pyunwind.views.frame_text import frame_lines

_CLASS_NAME = re.compile(r"[^\W\d]\w*(?:\.[^\W\d]\w*)*")
_EVALUATOR = "_PyEval_EvalFrameDefault"  # Python has started by its first call
_NEAR_FRAMES = 12

_lists: dict[Traps, RaiseBreakpoints] = {}


class RaiseBreakpoint(Breakpoint):
    def __init__(self, type_name: str, condition: Expression | None, once: bool) -> None:
        """An empty name means every exception."""
        if type_name and not _CLASS_NAME.fullmatch(type_name):
            raise CommandError(
                f"`{type_name}` is not the name of a class.\n"
                "Write it like KeyError or json.JSONDecodeError."
            )
        place = CodePlace(f"--raise {type_name}".rstrip(), None, None, None)
        super().__init__(place, condition, once)
        self.type_name = type_name
        self.watch: RaiseWatch | None = None  # while Python runs

    def whereabouts(self) -> str:
        text = f"stops where {self.type_name or 'any exception'} is raised"
        if self.watch and (thread := self.watch.only_thread):
            return f"{text}, but only in thread {thread.number}, as this build is free-threaded"
        return text

    def document(self) -> dict[str, Any]:
        return {**super().document(), "state": "set" if self.watch else "waiting"}


class RaiseBreakpoints:
    def __init__(self, table: Traps) -> None:
        self.points: list[RaiseBreakpoint] = []
        self._table = table
        self._start_trap: Trap | None = None

    def add(self, point: RaiseBreakpoint, target: Target | None, console: Console) -> list[str]:
        """Returns the sentences to print. If it raises, nothing has changed."""
        self._table.listen(self._on_event)
        self.points.append(point)
        try:
            if target:
                self._table.check()
                self._set_or_wait([point], target, console)
        except BaseException:
            self.delete([point])
            raise
        point.number = breakpoints_of(self._table).next_number()
        return [f"Python breakpoint {point.number} {point.whereabouts()}."]

    def delete(self, points: list[Breakpoint]) -> None:
        for point in self.points:
            if point in points and point.watch:
                point.watch.remove()
        self.points = [point for point in self.points if point not in points]
        if not self.points:
            self._stop_waiting()
            self._table.unlisten(self._on_event)

    def _set_or_wait(self, points: list[RaiseBreakpoint], target: Target, console: Console) -> None:
        with contextlib.suppress(NotPythonError), open_session(target, console) as session:
            if session.runtime.info.phase != "not-started" and session.inspector.threads:
                self._set(points, session, target)
                return
        if not self._start_trap and (addresses := target.lookup(_EVALUATOR)):
            self._start_trap = self._table.add(TrapKind.EXECUTE, addresses[0], self._on_start)

    def _set(self, points: list[RaiseBreakpoint], session: Session, target: Target) -> None:
        for point in points:
            watch = RaiseWatch(self._table, point.type_name, functools.partial(self._report, point))
            try:
                watch.set(session, target)
            except CommandError as error:
                point.problem = "it could not be set"
                raise CommandError(f"`py-break {point.place.text}` was not set. {error}") from None
            point.watch = watch

    def _stop_waiting(self) -> None:
        if self._start_trap:
            self._table.remove(self._start_trap)
        self._start_trap = None

    def _waiting(self) -> list[RaiseBreakpoint]:
        return [point for point in self.points if not point.watch and not point.problem]

    def _on_event(self, event: Event, target: Target | None, console: Console) -> None:
        if event is Event.REGISTERS:
            return
        if event is not Event.LOAD:
            self._stop_waiting()
            for point in self.points:
                point.watch = point.problem = None
        elif target and not self._start_trap and (waiting := self._waiting()):
            self._set_or_wait(waiting, target, console)
            _tell_of_limits(waiting, console)

    def _on_start(self, hit: Hit) -> None:
        self._stop_waiting()
        target, waiting = hit.target(), self._waiting()
        with open_session(target, hit.console) as session:
            self._set(waiting, session, target)
        _tell_of_limits(waiting, hit.console)

    def _report(
        self, point: RaiseBreakpoint, hit: Hit, session: Session, what: Raise
    ) -> str | None:
        style, inspector, notes = console_style(hit.console), session.inspector, []
        try:
            frame = next(iter(inspector.frame_addresses(what.state)), 0)
            scope = Scope(inspector, frame or None, what.state.handle)
            if point.condition and not point.condition.holds(scope):
                return None
        except CommandError as error:
            notes = f"The condition of Python breakpoint {point.number} failed: {error}".split("\n")
        point.hits += 1
        if point.once:
            self.delete([point])
        title = f"Python breakpoint {point.number}"
        if len(inspector.threads) > 1:
            name = what.state.name
            title += f" in thread {hit.thread.number}" + (f' "{name}"' if name else "")
        lines = [style.plain(title)]
        if what.location:
            sources = sources_of(session.runtime, hit.target(), hit.console)
            check_sources(session.runtime, sources, what.snapshot, what.state.frames[:1])
            first, *rest = frame_lines(what.location, sources, style)
            lines = [f"{lines[0]}, {first}", *rest]
        raised = f"Raised {what.type or 'an exception that cannot be read'}"
        raised += f": {what.message}" if what.message else ""
        return "\n".join([*lines, *map(style.plain, [raised, *_extension(hit), *notes])])


def _extension(hit: Hit) -> list[str]:
    """Names the native function that raised, if it is no part of the interpreter."""
    target = hit.target()
    machine = target.machine()
    with contextlib.suppress(CommandError, IndexError):
        interpreter = machine.module_at(target.lookup(_EVALUATOR)[0])
        for frame in machine.unwind(hit.thread, _NEAR_FRAMES).frames:
            if frame.function == _EVALUATOR:
                break
            if frame.module and frame.module != interpreter:
                function = frame.function or f"{frame.pc:#x}"
                return [f"It was set by {function} in {os.path.basename(frame.module)}."]
    return []


def _tell_of_limits(points: list[RaiseBreakpoint], console: Console) -> None:
    for point in points:
        if point.watch and point.watch.only_thread:
            console.write(f"Python breakpoint {point.number} {point.whereabouts()}.\n")


def raise_breakpoints_of(table: Traps) -> RaiseBreakpoints:
    if table not in _lists:
        _lists[table] = RaiseBreakpoints(table)
    return _lists[table]
