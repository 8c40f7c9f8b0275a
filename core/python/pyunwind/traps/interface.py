"""Traps as commands see them. `Debugger.traps` gives those of the selected inferior."""

from __future__ import annotations

import enum
from typing import TYPE_CHECKING, Callable, NamedTuple, Optional, Protocol

from pyunwind.errors import CommandError
from pyunwind.machine import OsThread

if TYPE_CHECKING:
    from pyunwind.debugger import Console, Stop, Target


class TrapKind(enum.Enum):
    ACCESS = enum.auto()  # after a read; on x86-64, after a write too
    WRITE = enum.auto()  # after a write; one that changes nothing may go unreported
    # Before the instruction. Where the debugger has no hardware breakpoints, as in LLDB on x86-64,
    # this is one of its ordinary ones, and takes no register.
    EXECUTE = enum.auto()


class Stride(enum.Enum):
    """How far the selected thread goes, in silence, while the others run."""

    INTO = enum.auto()  # one machine instruction
    OVER = enum.auto()  # the same, but through a call
    OUT = enum.auto()  # from a function's first instruction to its caller


class Place(NamedTuple):
    """Traps at equal places share one register."""

    kind: TrapKind
    address: int
    size: int  # 1, 2, 4 or 8, of which the address is a multiple


class Event(enum.Enum):
    """Every trap is gone by the time of EXEC and END."""

    START = enum.auto()  # a run or an attach; LOAD follows at once
    LOAD = enum.auto()  # libraries were loaded, and none of their code has run
    REGISTERS = enum.auto()  # in GDB, the user's own watchpoints take more of them, or fewer
    EXEC = enum.auto()  # LOAD follows
    END = enum.auto()  # an exit, a kill or a detach; LLDB tells of it only at the next use


class NoRegisterError(CommandError):
    """Every debug register is taken."""


class Hit(Protocol):
    """Valid during the callback only. In GDB the other threads are still running."""

    thread: OsThread
    console: Console

    def read(self, address: int, size: int) -> bytes | None:
        """All of the bytes, or None."""

    def register(self, name: str) -> int | None:
        """Of the thread that hit, by the machine's name for it, or "pc" or "sp"."""

    def next_branch(self) -> int | None:
        """The address of the first jump, call or return from "pc" on, if one is near."""

    def target(self) -> Target:
        """For `open_session`. Its selected thread is the one that hit. Do not run it."""


# Returns None to go on unseen, or else the text to print as the debugger stops, which may be empty.
# It may add and remove traps, its own too. If it raises, the debugger stops and shows the error.
Callback = Callable[[Hit], Optional[str]]
# The target is None at END. A listener may add and remove traps. Its CommandError is printed.
Listener = Callable[[Event, Optional["Target"], "Console"], None]


class Trap:
    def __init__(self, place: Place, callback: Callback, tid: int | None) -> None:
        self.place = place
        self.callback = callback
        self.tid = tid  # hits in other threads are declined, which still takes time
        self.is_set = True  # until it is removed, or its program ends


class Outcome(NamedTuple):
    """How a run ended. The callbacks' texts, or the debugger's own notice, have been printed."""

    traps: list[Trap]  # those whose callbacks stopped it; their thread is now selected
    stop: Stop  # its `reason` is None if traps stopped it, or its stride was completed


class Traps(Protocol):
    """One object for each inferior, from before its first run until the debugger ends."""

    def add(
        self,
        kind: TrapKind,
        address: int,
        callback: Callback,
        size: int = 1,
        tid: int | None = None,
    ) -> Trap:
        """In force before the thread runs on. Raises NoRegisterError, or what `check` raises."""

    def remove(self, trap: Trap) -> None:
        """Frees its register at once. It does nothing to a trap that is no longer set."""

    def check(self) -> None:
        """Raises CommandError without a process, for a core, and on a machine with no registers."""

    def free_registers(self) -> int:
        """Those that neither traps nor the user's own watchpoints hold. GDB lets it go below 0."""

    def stops_slowly(self, address: int) -> bool:
        """Whether the debugger itself takes long over each hit in the function at that address."""

    def listen(self, listener: Listener) -> None:
        """Needs no process. A second call with the same listener does nothing."""

    def unlisten(self, listener: Listener) -> None:
        """Call it when nothing waits: in LLDB, listening keeps a breakpoint in the loader."""

    def run(self, console: Console, stride: Stride | None = None) -> Outcome:
        """Continues all threads until a callback or anything else stops them, Ctrl-C included.

        Call it outside `open_session`, and ask `Debugger.target` anew afterwards.
        """
