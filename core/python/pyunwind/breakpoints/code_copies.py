"""Notices the copies of watched code that `code.replace()` makes.

Up to 3.10 a copy shares the bytecode, so its frames hit the original's watchpoint. From 3.11 the
copying reads the bytecode, and the copy exists once that thread starts its next instruction.
CPython keeps what it read, so only the first copy shows in this way.
"""

from __future__ import annotations

from typing import Callable

from pyunwind.binding.bytecode import Position
from pyunwind.binding.runtime import Runtime
from pyunwind.breakpoints.breakpoint import Breakpoint
from pyunwind.traps.interface import Hit, Trap, TrapKind, Traps


def add_copies(runtime: Runtime, points: list[Breakpoint], original: int, root: int = 0) -> bool:
    """Gives the breakpoints in `original` sites in its copies. Without `root` it reads the heap."""
    has_added = False
    for point in points:
        wanted = {s.code._replace(address=0) for s in point.sites if s.code.address == original}
        known = {site.code.address for site in point.sites if site.bytecode.is_current(runtime)}
        for code in point.place.find(runtime, root) if wanted else ():
            if code._replace(address=0) in wanted and code.address not in known:
                point.sites += point.place.sites(runtime, [code])
                has_added = True
    return has_added


class CopyTraps:
    def __init__(self, table: Traps, on_copied: Callable[[int, Hit], str | None]) -> None:
        self._table = table
        self._on_copied = on_copied
        self._traps: dict[int, Trap | None] = {}  # by code object; each is set once

    def await_copy(self, code: int, reader: Position, hit: Hit) -> bool:
        """False if this code has been read before."""
        if code in self._traps:
            return False

        def on_next_instruction(later: Hit) -> str | None:
            self._table.remove(trap)
            return self._on_copied(code, later)

        self._traps[code] = None
        if self._table.free_registers() > 0:
            trap = self._traps[code] = self._table.add(
                TrapKind.WRITE, reader.field, on_next_instruction, reader.field_size, hit.thread.tid
            )
        return True

    def clear(self) -> None:
        for trap in filter(None, self._traps.values()):
            self._table.remove(trap)
        self._traps.clear()
