"""The names that CPython's own GDB script has made familiar.

An adapter registers one only where nothing else has that name.
"""

from __future__ import annotations

import copy

from pyunwind.commands import frame, show, source, stack
from pyunwind.commands.command import Command
from pyunwind.debugger import Debugger


def _renamed(command: Command[Debugger], name: str) -> Command[Debugger]:
    other = copy.copy(command)
    other.name, other.summary = name, f"Another name for `{command.name}`."
    return other


OTHER_NAMES = (
    _renamed(stack.COMMAND, "py-bt"),
    frame.moving("up"),
    frame.moving("down"),
    _renamed(source.COMMAND, "py-list"),
    _renamed(show.COMMAND, "py-print"),
    _renamed(show.COMMAND, "py-locals"),
)
