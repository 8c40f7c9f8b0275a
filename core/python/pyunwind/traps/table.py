"""The traps of one inferior, and their registers. An adapter adds what only its debugger can do."""

from __future__ import annotations

import abc
from typing import TYPE_CHECKING, ContextManager, Hashable

from pyunwind.errors import CommandError, reason_of
from pyunwind.traps.interface import (
    Callback,
    Event,
    Hit,
    Listener,
    NoRegisterError,
    Outcome,
    Place,
    Stride,
    Trap,
    TrapKind,
)

if TYPE_CHECKING:
    from pyunwind.debugger import Console, Target

REGISTERS = 4  # of x86-64; most aarch64 processors have as many for watchpoints
NEAR = 32  # instructions, for `Hit.next_branch`
NO_PROCESS = "There is no process. Run or attach to a program first."
IS_CORE = "A core cannot run, so nothing can stop in it.\nRun or attach to a program."


def no_hardware(reason: str) -> CommandError:
    return CommandError(
        f"Python breakpoints and steps need hardware watchpoints, and none can be set: {reason}.\n"
        "Some emulators, sandboxes and virtual machines have none. Use a machine that has them."
    )


class TrapTable(abc.ABC):
    """Implements `Traps`."""

    def __init__(self) -> None:
        self._traps: dict[Place, list[Trap]] = {}
        self._listeners: list[Listener] = []
        self._process: Hashable = None
        self.stopped_by: list[Trap] = []  # an adapter empties it for each stop

    @abc.abstractmethod
    def check(self) -> None: ...

    @abc.abstractmethod
    def run(self, console: Console, stride: Stride | None = None) -> Outcome: ...

    @abc.abstractmethod
    def _insert(self, place: Place) -> None: ...

    @abc.abstractmethod
    def _delete(self, place: Place) -> None: ...

    @abc.abstractmethod
    def _takes_register(self, kind: TrapKind) -> bool: ...

    @abc.abstractmethod
    def _user_registers(self) -> int: ...

    @abc.abstractmethod
    def _whole(self) -> ContextManager[None]:
        """Keeps Ctrl-C from ending a change half way."""

    def add(
        self,
        kind: TrapKind,
        address: int,
        callback: Callback,
        size: int = 1,
        tid: int | None = None,
    ) -> Trap:
        self.check()
        if size not in (1, 2, 4, 8) or address % size or not 0 < address < 1 << 64:
            raise CommandError(f"The processor cannot watch {size} bytes at {address:#x}.")
        place = Place(kind, address, size)
        trap = Trap(place, callback, tid)
        with self._whole():
            if place not in self._traps:
                if self._takes_register(kind) and self.free_registers() <= 0:
                    raise self._no_register()
                self._insert(place)
            self._traps.setdefault(place, []).append(trap)
        return trap

    def remove(self, trap: Trap) -> None:
        if not trap.is_set:
            return
        with self._whole():
            trap.is_set = False
            self._traps[trap.place].remove(trap)
            if not self._traps[trap.place]:
                del self._traps[trap.place]
                self._delete(trap.place)

    def free_registers(self) -> int:
        ours = sum(self._takes_register(place.kind) for place in self._traps)
        return REGISTERS - ours - self._user_registers()

    def stops_slowly(self, address: int) -> bool:
        return False

    def listen(self, listener: Listener) -> None:
        if listener not in self._listeners:
            self._listeners.append(listener)

    def unlisten(self, listener: Listener) -> None:
        if listener in self._listeners:
            self._listeners.remove(listener)

    def _no_register(self) -> NoRegisterError:
        full = f"All {REGISTERS} of the processor's debug registers are in use"
        if self._user_registers():
            return NoRegisterError(
                f"{full}, some by your own watchpoints or hardware breakpoints.\n"
                "Delete or disable one of those, or delete a Python breakpoint."
            )
        return NoRegisterError(f"{full}.\nDelete a Python breakpoint with `py-break --delete N`.")

    def dispatch(self, place: Place, hit: Hit) -> str | None:
        """The text to print, or None to go on. To fail unseen could hide a hit, so that stops."""
        texts = []
        for trap in tuple(self._traps.get(place, ())):
            if not trap.is_set or trap.tid not in (None, hit.thread.tid):
                continue
            try:
                text = trap.callback(hit)
            except Exception as error:
                text = _explain(error)
            if text is not None:
                self.stopped_by.append(trap)
                texts.append(text if text.endswith("\n") or not text else f"{text}\n")
        return "".join(texts) if texts else None

    def _loaded(self, process: Hashable, target: Target, console: Console) -> None:
        if process != self._process:
            self._ended(console)
            self._process = process
            self._tell(Event.START, target, console)
        self._tell(Event.LOAD, target, console)

    def _replaced(self, target: Target, console: Console) -> None:
        self._remove_all()
        self._tell(Event.EXEC, target, console)

    def _ended(self, console: Console) -> None:
        had_process, self._process = self._process is not None, None
        self._remove_all()
        if had_process:
            self._tell(Event.END, None, console)

    def _remove_all(self) -> None:
        for trap in [trap for traps in self._traps.values() for trap in traps]:
            self.remove(trap)

    def _tell(self, event: Event, target: Target | None, console: Console) -> None:
        for listener in tuple(self._listeners):
            try:
                listener(event, target, console)
            except Exception as error:
                console.write(f"{_explain(error)}\n")


def _explain(error: Exception) -> str:
    if isinstance(error, CommandError):
        return str(error)
    return f"A Python breakpoint or step failed with {type(error).__name__}: {reason_of(error)}."
