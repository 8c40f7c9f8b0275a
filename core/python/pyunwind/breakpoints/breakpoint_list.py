"""The breakpoints of one inferior. They outlive its processes, and wait for their code in each."""

from __future__ import annotations

import contextlib
from typing import Iterator

from pyunwind.binding.bytecode import Code, Position, has_jit
from pyunwind.binding.runtime import Runtime
from pyunwind.breakpoints.breakpoint import Breakpoint
from pyunwind.breakpoints.code_copies import CopyTraps, add_copies
from pyunwind.breakpoints.hit_text import hit_lines
from pyunwind.breakpoints.line_traps import Arrival, LineTraps, position_at
from pyunwind.breakpoints.watched_code import Role, Watch
from pyunwind.debugger import Console, Debugger, Target
from pyunwind.errors import CommandError, NotPythonError
from pyunwind.expressions.scope import Scope
from pyunwind.session.inferior import Session, open_session
from pyunwind.text import console_style
from pyunwind.traps.interface import Event, Hit, NoRegisterError, Trap, TrapKind, Traps

# Every module's body is passed to this, and unlike _PyEval_EvalFrameDefault no function's.
_LOADER = "PyEval_EvalCode"
_FIRST_ARGUMENTS = ("rdi", "x0")
_JIT = "the JIT is on, and the code that it compiles passes a breakpoint unseen"
_JIT_ADVICE = "Start the program with PYTHON_JIT=0."
_SHORTAGE = "the processor has too few debug registers"
_SHORTAGE_ADVICE = (
    "Delete a Python breakpoint or a watchpoint of your own, or choose a plainer line."
)
_GREENLET_SYMBOLS = ("PyInit__greenlet", "PyInit_greenlet")
_GREENLET = "while registers are shared, a greenlet that is switched back in can pass it unseen"
_NO_LOADER = "Code that is loaded or reloaded while no debug register is free is not noticed."
_WAITING = "It will miss a function that is built from a code object, as by cloudpickle."
_COPIED = "the program has copied or read its bytecode, and further copies are not noticed"
_COPIED_ADVICE = "If it makes more, set the breakpoint again once they exist."
_GATED = "While registers are shared, a copy of the code, as by code.replace(), is not noticed."
_SLOW = (
    "This LLDB takes half a second or more over each stop in an interpreter with debug information,"
    " and a waiting breakpoint stops at each import.",
    "Use LLDB 21 or later, or GDB, or set the breakpoint after the import.",
)
_NO_RELOAD = "A reloaded module is not noticed, as that would slow each import in this LLDB."

_lists: dict[Traps, BreakpointList] = {}


def breakpoints_of(table: Traps) -> BreakpointList:
    if table not in _lists:
        _lists[table] = BreakpointList(table)
    return _lists[table]


class BreakpointList:
    def __init__(self, table: Traps) -> None:
        self.points: list[Breakpoint] = []
        self._table = table
        self._last_number = 0
        self._lines = LineTraps(table, self._on_watch)
        self._copies = CopyTraps(table, self._on_copied)
        self._loader = 0  # its address, once this process has one
        self._loader_trap: Trap | None = None
        self._loader_registers = 1  # until this debugger is seen to need none
        self._step_limit: int | None = None  # the registers that a step in progress leaves us
        self._told: set[str] = set()  # the gaps that have been named in this process
        self._has_greenlet: bool | None = None  # None until it is looked up

    def next_number(self) -> int:
        self._last_number += 1
        return self._last_number

    def add(self, point: Breakpoint, target: Target | None, console: Console) -> list[str]:
        """Returns the sentences to print. If it raises, nothing has changed."""
        if target:
            self._table.check()
        point.number = self._last_number + 1
        self._table.listen(self._on_event)
        self.points.append(point)
        try:
            notes = self._resolve_new(point, target, console) if target else []
        except BaseException:
            self.delete([point], target, console)
            raise
        self.next_number()
        notes += [] if point.sites else [_WAITING]
        return [f"Python breakpoint {point.number} {point.whereabouts()}.", *point.moves(), *notes]

    def delete(self, points: list[Breakpoint], target: Target | None, console: Console) -> None:
        self.points = [point for point in self.points if point not in points]
        if not self.points:
            self._release()
        elif target and not target.kind.is_core:
            with _running_runtime(target, console) as runtime:
                self._arm(runtime)

    @contextlib.contextmanager
    def leaving_register(self, debugger: Debugger) -> Iterator[None]:
        """For a step. Breakpoints give one up if they can do so and miss nothing."""
        try:
            self._rearm(debugger, is_stepping=True)
            yield
        finally:
            with contextlib.suppress(CommandError):  # the process has ended
                self._rearm(debugger, is_stepping=False)

    def notes_after_step(self, position: Position) -> list[str]:
        """To 3.10 a step can end before the fetch that a breakpoint on its line watches."""
        return [
            f"Python breakpoint {point.number} is on this line, and may stop here as you continue."
            for point in self.points
            if any(
                site.bytecode.stores_before_fetch
                and site.code.address == position.code
                and position.unit in site.entries
                for site in point.sites
            )
        ]

    def _rearm(self, debugger: Debugger, is_stepping: bool) -> None:
        self._step_limit = self._registers() - 1 if is_stepping else None
        if self.points:
            with debugger.target() as target, _running_runtime(target, debugger) as runtime:
                _write(debugger, self._arm(runtime) + self._new_gaps(target))

    def _resolve_new(self, point: Breakpoint, target: Target, console: Console) -> list[str]:
        self._loader = self._loader or next(iter(target.lookup(_LOADER)), 0)
        with _running_runtime(target, console) as runtime:
            if runtime:
                if has_jit(runtime):
                    raise CommandError(f"No breakpoint was set: {_JIT}.\n{_JIT_ADVICE}")
                codes = point.place.find(runtime)
                point.place.check_unambiguous(codes)
                point.sites = point.place.sites(runtime, codes)
                if codes and not point.sites:
                    raise CommandError(f"{_no_code(point, codes)}\nChoose an earlier line.")
                if not point.sites and not self._loader:
                    raise CommandError(
                        f"{point.place.text} is not loaded, and cannot be waited for without the"
                        f" symbol {_LOADER}.\nSet the breakpoint after the import."
                    )
            self._arm(runtime, must_serve_all=True)
        self._told -= {_NO_LOADER, _NO_RELOAD, *_SLOW}
        return (self._register_notes() if point.sites else []) + self._new_gaps(target)

    def _new_gaps(self, target: Target) -> list[str]:
        """What the present traps cannot see. It may never happen, so the program is not stopped."""
        gated = {watch.code for watch in self._lines.plan.watches if watch.role is Role.GATE}
        gaps = [_GATED] if gated else []
        if self.points and self._loader and self._table.stops_slowly(self._loader):
            gaps += _SLOW if self._loader_trap else [_NO_RELOAD]
        elif self.points and self._loader and not self._loader_trap:
            gaps.append(_NO_LOADER)
        notes = [gap for gap in gaps if gap not in self._told]
        self._told.update(notes)
        if gated and self._has_greenlet is None:
            self._has_greenlet = any(map(target.lookup, _GREENLET_SYMBOLS))
        if self._has_greenlet:
            exposed = [p for p in self.points if any(s.code.address in gated for s in p.sites)]
            untold = [point for point in exposed if not point.problem]
            notes += _note_problem(untold, _GREENLET, _SHORTAGE_ADVICE)
        return notes

    def _register_notes(self) -> list[str]:
        notes = []
        if self._lines.plan.is_shared:
            notes.append(
                "The breakpoints share the debug registers, so calls of their functions are slower."
                " If too many run at once, the program stops and says so."
            )
        if not self._loader:
            notes.append(f"Code that is loaded from now on is not noticed, for want of {_LOADER}.")
        if len({site.code.address for p in self.points for site in p.sites}) >= self._registers():
            notes.append("No register is left for py-next, py-step and py-finish.")
        return notes

    def _registers(self) -> int:
        """Those that are ours or free."""
        for_loader = self._loader_registers if self._loader_trap else 0
        return max(self._table.free_registers() + self._lines.registers + for_loader, 0)

    def _arm(self, runtime: Runtime | None, must_serve_all: bool = False) -> list[str]:
        """Brings the traps up to date. Returns sentences about breakpoints that newly lack some."""
        for point in self.points:
            point.sites = [s for s in point.sites if runtime and s.bytecode.is_current(runtime)]
        sites = [site for point in self.points for site in point.sites]
        is_waiting = not all(point.sites for point in self.points)
        for_loader = self._loader_registers if is_waiting else 0
        plan, room = self._lines.plan._replace(watches=[], unserved=set()), self._registers()
        for room in (min(self._step_limit or 0, self._registers()), self._registers()):
            if runtime and room:
                plan = self._lines.make_plan(runtime, sites, room - for_loader)
                if not plan.unserved:
                    break
        if runtime and not room:
            plan = self._lines.make_plan(runtime, sites, 0)
        if plan.unserved and must_serve_all:
            raise NoRegisterError(f"No breakpoint was set: {_SHORTAGE}.\n{_SHORTAGE_ADVICE}")
        has_room = len(plan.watches) + self._loader_registers <= room
        wants_loader = is_waiting or (has_room and not self._table.stops_slowly(self._loader))
        if not wants_loader:
            self._remove_loader()
        # A step's own trap on a frame is for writes, and the two can then share a register.
        self._lines.apply(plan, TrapKind.ACCESS if self._step_limit is None else TrapKind.WRITE)
        if wants_loader and self._loader and not self._loader_trap:
            free = self._table.free_registers()
            self._loader_trap = self._table.add(TrapKind.EXECUTE, self._loader, self._on_loader)
            self._loader_registers = free - self._table.free_registers()
        lacking = [p for p in self.points if any(s.code.address in plan.unserved for s in p.sites)]
        return _note_problem(lacking, _SHORTAGE, _SHORTAGE_ADVICE)

    def _remove_loader(self) -> None:
        if self._loader_trap:
            self._table.remove(self._loader_trap)
        self._loader_trap = None

    def _forget_process(self) -> None:
        self._lines.clear()
        self._remove_loader()
        self._copies.clear()
        self._loader, self._told, self._has_greenlet = 0, set(), None
        for point in self.points:
            point.sites, point.problem = [], None

    def _release(self) -> None:
        self._forget_process()
        self._table.unlisten(self._on_event)

    def _on_event(self, event: Event, target: Target | None, console: Console) -> None:
        if event is Event.REGISTERS and target:
            with _running_runtime(target, console) as runtime:
                _write(console, self._arm(runtime) + self._new_gaps(target))
            return
        if event is not Event.LOAD or not target:
            self._forget_process()
            return
        if not self._loader:
            self._loader = next(iter(target.lookup(_LOADER)), 0)
            if self._loader:
                self._arm(None)
                with _running_runtime(target, console) as runtime:  # after an attach
                    if runtime:
                        _write(console, self._take_code(runtime, 0, console))
        self._has_greenlet = self._has_greenlet or None
        _write(console, self._new_gaps(target))

    def _on_loader(self, hit: Hit) -> str | None:
        code = next(filter(None, map(hit.register, _FIRST_ARGUMENTS)), 0)
        with open_session(hit.target(), hit.console) as session:
            problems = self._take_code(session.runtime, code, hit.console)
        _write(hit.console, self._new_gaps(hit.target()))
        return _plain(hit.console, problems) or None

    def _take_code(self, runtime: Runtime, root: int, console: Console) -> list[str]:
        """Gives each breakpoint its sites in new code. Returns sentences about problems."""
        placed = []
        for point in self.points:
            codes = point.place.find(runtime, root)
            if not codes:
                continue
            before = [site for site in point.sites if site.bytecode.is_current(runtime)]
            known = {site.code.address for site in before}
            found = point.place.sites(runtime, codes)
            new = [site for site in found if site.code.address not in known]
            point.sites = before + new
            if not point.sites:
                _write(
                    console, [f"{_no_code(point, codes)} Python breakpoint {point.number} waits."]
                )
            elif new:
                placed.append(point)
                _write(console, [] if before else point.moves())
        if not placed:
            return []
        problems = _note_problem(placed, _JIT, _JIT_ADVICE) if has_jit(runtime) else []
        return problems + self._arm(runtime)

    def _on_watch(self, watch: Watch, hit: Hit) -> str | None:
        with open_session(hit.target(), hit.console) as session:
            position, text = position_at(session, hit, watch.code), ""
            if position and position.code != watch.code and watch.role is Role.FETCH:
                watch, text = self._on_other_reader(session.runtime, watch, position, hit)
            arrival = self._lines.examine(session, watch, position)
            text += self._arrive(session, hit, arrival) if arrival else ""
            if not self.points:
                self._release()
            elif self._lines.is_stale:
                text += _plain(hit.console, self._arm(session.runtime))
                _write(hit.console, self._new_gaps(hit.target()))
            if text and arrival:
                session.assume_position(arrival.position)
        return text or None

    def _on_other_reader(
        self, runtime: Runtime, watch: Watch, reader: Position, hit: Hit
    ) -> tuple[Watch, str]:
        """Returns the watch that the hit stands for, and the text of any problems."""
        sites = {p: s for p in self.points for s in p.sites if s.code.address == watch.code}
        bytecode = next((site.bytecode for site in sites.values()), None)
        if bytecode and bytecode.stores_before_fetch:
            is_shared = reader.start == bytecode.start
            if is_shared and add_copies(runtime, self.points, watch.code, reader.code):
                return watch._replace(code=reader.code), _plain(hit.console, self._arm(runtime))
        elif bytecode and bytecode.is_current(runtime):
            if self._copies.await_copy(watch.code, reader, hit):
                _write(hit.console, _note_problem(list(sites), _COPIED, _COPIED_ADVICE))
        return watch, ""

    def _on_copied(self, code: int, hit: Hit) -> str | None:
        with open_session(hit.target(), hit.console) as session:
            add_copies(session.runtime, self.points, code)
            problems = self._arm(session.runtime)
        _write(hit.console, self._new_gaps(hit.target()))
        return _plain(hit.console, problems) or None

    def _arrive(self, session: Session, hit: Hit, arrival: Arrival) -> str:
        stopping, errors = {}, []
        for point in self.points:
            site = next((s for s in point.sites if arrival.is_at(s, not point.place.line)), None)
            try:
                if site and _holds(point, session, arrival):
                    stopping[point] = site
            except CommandError as error:
                errors.append(f"The condition of Python breakpoint {point.number} failed: {error}")
                stopping.update({point: site} if site else {})
        if not stopping:
            return ""
        for point in stopping:
            point.hits += 1
        self._lines.is_stale |= any(point.once for point in stopping)
        self.points = [point for point in self.points if not (point.once and point in stopping)]
        session.assume_position(arrival.position)
        numbers, site = [point.number for point in stopping], next(iter(stopping.values()))
        lines = hit_lines(session, hit, arrival.position, site, numbers, console_style(hit.console))
        session.assume_position(None)  # the plan needs the frames as they are
        return "\n".join(lines) + "\n" + _plain(hit.console, "\n".join(errors).splitlines())


def _holds(point: Breakpoint, session: Session, arrival: Arrival) -> bool:
    frame, thread = arrival.position.frame, arrival.position.thread
    return not point.condition or point.condition.holds(Scope(session.inspector, frame, thread))


def _no_code(point: Breakpoint, codes: list[Code]) -> str:
    return f"{codes[0].file} has no code that can run on line {point.place.line} or after it."


def _note_problem(points: list[Breakpoint], problem: str, advice: str) -> list[str]:
    """Each is told of once in a process. The list of breakpoints goes on showing it."""
    new = [point for point in points if point.problem != problem]
    for point in new:
        point.problem = problem
    sentences = [f"Python breakpoint {point.number} may miss hits: {problem}." for point in new]
    return [*sentences, advice] if new else []


def _plain(console: Console, lines: list[str]) -> str:
    return "".join(f"{console_style(console).plain(line)}\n" for line in lines)


def _write(console: Console, lines: list[str]) -> None:
    if lines:
        console.write(_plain(console, lines))


@contextlib.contextmanager
def _running_runtime(target: Target, console: Console) -> Iterator[Runtime | None]:
    """None while the process has no interpreter, and so no code."""
    with contextlib.ExitStack() as cleanup:
        session = None
        with contextlib.suppress(NotPythonError):
            session = cleanup.enter_context(open_session(target, console))
        yield session.runtime if session and session.runtime.info.phase != "not-started" else None
