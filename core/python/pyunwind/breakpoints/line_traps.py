"""Keeps the traps that a set of sites needs, and turns their hits into arrivals at a line."""

from __future__ import annotations

import functools
from typing import Callable, NamedTuple, Sequence

from pyunwind.binding.bytecode import Position, find_positions
from pyunwind.binding.runtime import Runtime
from pyunwind.breakpoints.code_place import Site
from pyunwind.breakpoints.register_plan import Plan, plan_registers
from pyunwind.breakpoints.watched_code import Role, Watch, WatchedCode
from pyunwind.errors import CommandError
from pyunwind.session.inferior import Session
from pyunwind.traps.interface import Hit, Trap, TrapKind, Traps


class Arrival(NamedTuple):
    """A frame is about to run the instruction at `position`."""

    position: Position
    previous: int | None  # None where the frame has overwritten it
    last_entry: int | None

    def is_at(self, site: Site, is_call: bool) -> bool:
        unit = self.position.unit
        if site.code.address != self.position.code or unit not in site.entries:
            return False
        if self.previous is None:
            return site.entries[unit] != self.last_entry
        return not is_call or self.previous < unit


class LineTraps:
    def __init__(self, table: Traps, on_hit: Callable[[Watch, Hit], str | None]) -> None:
        self.plan = Plan([], set(), is_shared=False)
        self.is_stale = False  # a hit has outdated the plan
        self._table = table
        self._on_hit = on_hit
        self._codes: dict[int, WatchedCode] = {}  # the one that was entered last comes first
        self._traps: dict[tuple[Watch, TrapKind], Trap] = {}

    @property
    def registers(self) -> int:
        """Those that it holds."""
        return sum(trap.is_set for trap in self._traps.values())

    def make_plan(self, runtime: Runtime, sites: Sequence[Site], registers: int) -> Plan:
        entries: dict[int, list[tuple[int, int]]] = {}
        for site in sites:
            entries.setdefault(site.code.address, []).extend(site.entries.items())
            known = self._codes.get(site.code.address)
            if known is None or not known.bytecode.is_current(runtime):
                self._codes[site.code.address] = WatchedCode(site.bytecode)
        self._codes = {address: code for address, code in self._codes.items() if address in entries}
        for address, code in self._codes.items():
            code.set_entries(entries[address])
        return plan_registers(runtime, list(self._codes.values()), registers)

    def apply(self, plan: Plan, store_kind: TrapKind = TrapKind.ACCESS) -> None:
        self.plan, self.is_stale = plan, False
        wanted = [
            (w, store_kind if w.role is Role.STORE else TrapKind.ACCESS) for w in plan.watches
        ]
        for key in [
            key for key, trap in self._traps.items() if key not in wanted or not trap.is_set
        ]:
            self._table.remove(self._traps.pop(key))
        for watch, kind in wanted:
            if (watch, kind) not in self._traps:
                callback = functools.partial(self._on_hit, watch)
                self._traps[watch, kind] = self._table.add(
                    kind, watch.address, callback, watch.size
                )

    def clear(self) -> None:
        self._codes.clear()
        self.apply(Plan([], set(), is_shared=False))

    def examine(self, session: Session, watch: Watch, position: Position | None) -> Arrival | None:
        """`position` is that of the thread that hit. Freed memory is used again."""
        code = self._codes[watch.code]
        if not code.bytecode.is_current(session.runtime):
            self.is_stale = True
            return None
        is_other = position is None or position.code != watch.code
        if not position or is_other or (watch.role is Role.STORE and position.frame != watch.frame):
            self.is_stale |= watch.role is Role.STORE
            return None
        if watch.role is Role.GATE:
            code.enter(position)
            self._codes = {watch.code: code, **self._codes}
            self.is_stale = True
            return None
        if watch.role is Role.STORE:
            previous = code.on_store(position)
            self.is_stale |= code.awaits_fetch(position.frame)
            return None if previous is None else Arrival(position, previous, None)
        self.is_stale |= bool(watch.frame)
        previous = code.on_fetch(position, watch.unit)
        last_entry = code.note_entry(position.frame, watch.unit)
        if previous is None:
            return None
        is_lost = previous == watch.unit and code.bytecode.stores_before_fetch
        return Arrival(
            position._replace(unit=watch.unit), None if is_lost else previous, last_entry
        )


def position_at(session: Session, hit: Hit, code: int) -> Position | None:
    """That of the thread's innermost frame. It may be None if that does not run this code."""
    running = find_positions(session.runtime)
    if len(running) == 1:
        return running[0]
    own = [position for position in running if position.tid == hit.thread.tid]
    found = [position for position in running if position.code == code]
    if own or not found:
        return next((each for each in own if each.code == code), next(iter(own), None))
    handles = {state.handle for state, _ in session.select([]).threads}
    if not handles:
        raise CommandError(
            "A Python breakpoint was hit in a thread that has no known Python state.\n"
            "`py-stack all` shows where each thread is."
        )
    return next((position for position in found if position.thread in handles), None)
