"""The ways to watch one code object, and which of their hits are line events."""

from __future__ import annotations

import enum
from typing import Iterable, NamedTuple

from pyunwind.binding.bytecode import MAY_BE_SILENT, Bytecode, Position, fetch_address

_MOST_REMEMBERED_FRAMES = 10_000


class Role(enum.Enum):
    FETCH = enum.auto()  # an instruction at which a line starts is read, by any frame
    GATE = enum.auto()  # a frame starts or resumes
    STORE = enum.auto()  # one frame goes on to another instruction


class Watch(NamedTuple):
    """Each takes a debug register."""

    role: Role
    code: int
    address: int
    size: int = 1
    unit: int = 0  # of a FETCH
    frame: int = 0  # of a STORE


class WatchedCode:
    def __init__(self, bytecode: Bytecode) -> None:
        self.bytecode = bytecode
        self.gate = Watch(Role.GATE, bytecode.code, bytecode.gate)
        self._units: set[int] = set()
        self._needs_stores = False
        self._last_entries: dict[int, int] = {}  # these three are by frame
        self._previous: dict[int, int] = {}
        self._awaited: dict[int, int] = {}  # a unit that will run with no store

    def set_entries(self, entries: Iterable[tuple[int, int]]) -> None:
        pairs = list(entries)
        self._units = {unit for unit, _ in pairs}
        is_doubtful = any(silent_after == MAY_BE_SILENT for _, silent_after in pairs)
        self._needs_stores = is_doubtful and self.bytecode.stores_before_fetch

    def standing_watches(self) -> list[Watch] | None:
        """Those that serve every frame, present and future, if any do."""
        if self._needs_stores or self.bytecode.is_copied:
            return None
        return self._fetches({self.bytecode.start})

    def ways_to_watch(self, frames: list[Position]) -> list[list[Watch]]:
        """While just these frames of it are on a stack. The fastest way comes first."""
        if not frames:
            return [[self.gate]]
        stores = [self.gate, *map(self._store, frames)]
        if self._needs_stores:
            return [stores]
        copies = {frame.start for frame in frames}
        return [self.standing_watches() or [self.gate, *self._fetches(copies)], stores]

    def follow(self, frames: list[Position], watches: list[Watch]) -> None:
        """Is told which way was chosen."""
        followed = {watch.frame for watch in watches}
        self._awaited = {frame: unit for frame, unit in self._awaited.items() if frame in followed}
        self._previous = {
            frame.frame: self._previous.get(frame.frame, frame.unit)
            for frame in frames
            if frame.frame in followed
        }

    def enter(self, position: Position) -> None:
        """At the gate. An earlier frame may have had this one's address."""
        self._previous.pop(position.frame, None)

    def on_fetch(self, position: Position, unit: int) -> int | None:
        """The unit before, if this is a line event or may be. It is `unit` where that is lost."""
        if self._awaited.pop(position.frame, None) is not None:
            self._previous[position.frame] = unit
        if position.unit == unit and self.bytecode.stores_before_fetch:
            return unit
        previous = self.bytecode.previous(position.unit, unit)
        return previous if self.bytecode.starts_line(previous, unit) else None

    def on_store(self, position: Position) -> int | None:
        """The unit before, if this is a line event."""
        unit, fused = position.unit, position.fused_unit
        previous = self._previous.get(position.frame, unit)
        self._previous[position.frame] = unit
        if fused in self._units:
            self._awaited[position.frame] = fused
        elif fused >= 0:
            self._previous[position.frame] = fused
        if previous > unit and previous == fused:  # the same instruction, seen again
            return None
        return previous if self.bytecode.starts_line(previous, unit) else None

    def awaits_fetch(self, frame: int) -> bool:
        return frame in self._awaited

    def note_entry(self, frame: int, unit: int) -> int | None:
        """Returns the frame's entry before this one."""
        last = self._last_entries.pop(frame, None)
        self._last_entries[frame] = unit
        if len(self._last_entries) > _MOST_REMEMBERED_FRAMES:
            del self._last_entries[next(iter(self._last_entries))]
        return last

    def _fetches(self, starts: set[int]) -> list[Watch]:
        return [
            Watch(Role.FETCH, self.bytecode.code, fetch_address(start, unit), unit=unit)
            for start in sorted(starts)
            for unit in sorted(self._units)
        ]

    def _store(self, frame: Position) -> Watch:
        code, unit = self.bytecode.code, self._awaited.get(frame.frame)
        if unit is None:
            return Watch(Role.STORE, code, frame.field, frame.field_size, frame=frame.frame)
        return Watch(Role.FETCH, code, fetch_address(frame.start, unit), 1, unit, frame.frame)
