"""What a command returns. The front end prints it, and makes of its status what it likes."""

from __future__ import annotations

import enum
from typing import Iterable, NamedTuple

from pyunwind.debugger import Console, raise_if_interrupted
from pyunwind.errors import CommandError

_WRITE_CHARACTERS = 1 << 16


class Status(enum.Enum):
    SUCCESS = enum.auto()
    INCOMPLETE = enum.auto()  # a stack is cut short, or a signal or an error ended sampling
    INTERRUPTED = enum.auto()  # Ctrl-C ended sampling


class Result(NamedTuple):
    texts: Iterable[str] = ()
    status: Status = Status.SUCCESS
    failure: CommandError | None = None  # of one part of the work, such as a file


def print_result(result: Result, console: Console) -> None:
    """Prints the texts, then raises the failure if there is one."""
    for text in result.texts:
        if result.status is Status.INTERRUPTED:  # LLDB goes on reporting that Ctrl-C
            console.write(text)
        else:
            _write_interruptibly(console, text)
    if result.failure:
        raise result.failure


def _write_interruptibly(console: Console, text: str) -> None:
    """A debugger hears no Ctrl-C within one write, and a terminal can be slow."""
    start = 0
    while start < len(text):
        if start:
            raise_if_interrupted(console)
        most = start + _WRITE_CHARACTERS
        end = text.rfind("\n", start, most) + 1 or most  # so that colours stay whole
        console.write(text[start:end])
        start = end
