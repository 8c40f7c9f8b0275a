"""Adds the debugger's native frames to the selected stacks."""

from __future__ import annotations

from pyunwind.binding.merge import is_whole, merge_frames, module_name, native_stack
from pyunwind.debugger import Console, raise_if_interrupted
from pyunwind.machine import MAX_NATIVE_FRAMES, Machine, OsThread, Unwind
from pyunwind.model import Location, Snapshot, ThreadState
from pyunwind.threads.selection import PairedThread, Selection

_NO_STATE = ThreadState(0, 0, None, None, False, None, None, None, ())


def _note(unwind: Unwind, has_unplaced: bool) -> str | None:
    parts = []
    if not unwind.frames:
        parts.append(f"no native frames: {unwind.problem or 'the debugger found none'}")
    elif len(unwind.frames) == MAX_NATIVE_FRAMES:
        parts.append(f"the native unwind stops at the limit of {MAX_NATIVE_FRAMES:,} frames")
    elif not is_whole(unwind):
        cause = f": {unwind.problem}" if unwind.problem else ""
        parts.append(f"the native unwind ends early, at #{len(unwind.frames) - 1}{cause}")
    if has_unplaced:
        parts.append("frames marked #? could not be placed among the native frames")
    return "; ".join(parts) or None


class NativeFrames:
    """Native frames become further locations of the snapshot."""

    def __init__(
        self, snapshot: Snapshot, machine: Machine, runtime_address: int, shows_plumbing: bool
    ) -> None:
        self._locations = snapshot.locations
        self._machine = machine
        self._interpreter = machine.module_at(runtime_address)
        self._shows_plumbing = shows_plumbing
        self._indexes: dict[Location, int] = {}

    def add_to(self, selection: Selection, console: Console) -> Selection:
        stateless = [PairedThread(_NO_STATE, thread) for thread in selection.stateless]
        threads = []
        for state, thread in selection.threads + stateless:
            raise_if_interrupted(console)
            threads.append(PairedThread(self._merge(state, thread), thread))
        return selection._replace(threads=threads, stateless=[])

    def _index(self, location: Location) -> int:
        if location not in self._indexes:
            self._indexes[location] = len(self._locations)
            self._locations.append(location)
        return self._indexes[location]

    def _merge(self, state: ThreadState, thread: OsThread | None) -> ThreadState:
        unwind = self._machine.unwind(thread) if thread else Unwind([])
        native = native_stack(unwind, self._interpreter, self._shows_plumbing)
        merged = merge_frames(memoryview(state.anchors).cast("Q"), native)
        frames = []
        for python, number in merged:
            if python is not None:
                frames.append(state.frames[python])
            elif number is not None:
                pc, _, function, path = unwind.frames[number]
                location = Location(function or "", module_name(path), None, "native", pc)
                frames.append(self._index(location))
        numbers = tuple(number for _, number in merged)
        return state._replace(
            frames=frames, numbers=numbers, native_note=_note(unwind, None in numbers)
        )
