"""GDB's selected frame."""

from __future__ import annotations

import contextlib

import gdb

from pyunwind.debugger import SelectedFrame
from pyunwind_gdb_plugin import command_line


def _number() -> int:
    with contextlib.suppress(gdb.error):  # as in a thread whose registers are lost
        frame = gdb.selected_frame()
        if hasattr(frame, "level"):  # from GDB 11
            return int(frame.level())
        number = 0
        while (frame := frame.newer()) is not None:
            number += 1
        return number
    return 0


class _MoveCounter:
    """GDB has no event for a change of frame, so this looks at each prompt until it sees one."""

    def __init__(self) -> None:
        self.moves = 0
        self._watched: object = None
        gdb.events.before_prompt.connect(self._look)

    def watch(self) -> None:
        self._watched = gdb.selected_thread(), _number()

    def _look(self) -> None:
        if self._watched is not None and self._watched != (gdb.selected_thread(), _number()):
            self._watched = None
            self.moves += 1


_counter = _MoveCounter()


def selected_frame() -> SelectedFrame:
    return SelectedFrame(_number(), _counter.moves)


def select_frame(number: int) -> None:
    if number != _number():
        # Unlike Frame.select, this tells an MI front end. GDB 18 would capture that record too.
        gdb.execute(f"select-frame level {number}", to_string=not command_line.has_mi())
    _counter.watch()
