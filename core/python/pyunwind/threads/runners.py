"""Finds the native frame that runs each Python frame of a thread."""

from __future__ import annotations

from pyunwind.binding.merge import merge_frames, native_stack
from pyunwind.machine import MAX_NATIVE_FRAMES, Machine, Unwind
from pyunwind.threads.native_frames import needs_whole_unwind
from pyunwind.threads.selection import PairedThread

_FIRST_UNWIND = 64
_GROWTH = 4


class Runners:
    """Unwinds only as far as it is asked: the whole of an overflowed stack takes many seconds.

    Native frames go by the debugger's numbers. It is valid for one stop.
    """

    def __init__(self, thread: PairedThread, runtime_address: int) -> None:
        self._thread = thread.os_thread
        self._anchors = memoryview(thread.state.anchors).cast("Q")
        self._runtime_address = runtime_address
        self._found: list[int | None] = []  # of the innermost Python frames
        self._most = _FIRST_UNWIND

    def of(self, number: int, machine: Machine) -> int | None:
        """None if it cannot be told."""
        while number >= len(self._found):
            self._unwind_further(machine)
        return self._found[number]

    def count_below(self, native: int, machine: Machine) -> int:
        """How many Python frames are known to lie below that native frame."""
        while len(self._found) < len(self._anchors) and not any(
            runner is not None and runner >= native for runner in self._found
        ):
            self._unwind_further(machine)
        # A frame whose own place is unknown still lies below those that call it.
        below = (n for n, at in enumerate(self._found, 1) if at is not None and at < native)
        return max(below, default=0)

    def _unwind_further(self, machine: Machine) -> None:
        most = self._most
        unwind = machine.unwind(self._thread, most) if self._thread else Unwind([])
        is_cut = len(unwind.frames) == most < MAX_NATIVE_FRAMES
        if is_cut and needs_whole_unwind(self._anchors, unwind.frames[0]):
            self._most = MAX_NATIVE_FRAMES
            return
        if is_cut:
            unwind = unwind._replace(problem="cut short")
        native = native_stack(unwind, machine.module_at(self._runtime_address), False)
        found = [at for python, at in merge_frames(self._anchors, native) if python is not None]
        while is_cut and found and found[-1] in (None, most - 1):  # these may be further up
            found.pop()
        self._found = [None if at is None else unwind.number_of(at) for at in found]
        self._most = min(_GROWTH * most, MAX_NATIVE_FRAMES)
