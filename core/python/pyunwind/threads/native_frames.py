"""Adds the debugger's native frames to the selected stacks."""

from __future__ import annotations

from typing import Sequence

from pyunwind.binding.merge import is_whole, merge_frames, module_name, native_stack
from pyunwind.debugger import Console, raise_if_interrupted
from pyunwind.machine import MAX_NATIVE_FRAMES, Machine, NativeFrame, OsThread, Unwind
from pyunwind.model import Location, Snapshot, ThreadState
from pyunwind.threads.selection import PairedThread, Selection

_NO_STATE = ThreadState(0, 0, None, None, False, None, None, None, ())
_FIRST_UNWIND = 256  # under --limit; most stacks are shorter, and so are counted exactly
_BY_COUNT = 1  # PYU_ANCHOR_BY_COUNT
EVALUATION = "_PyEval_EvalFrameDefault"


def needs_whole_unwind(anchors: Sequence[int], innermost: NativeFrame) -> bool:
    """Before 3.10, only a count of all evaluations tells whether the innermost has its frame."""
    is_evaluation = (innermost.function or "").startswith(EVALUATION)
    return is_evaluation and bool(anchors) and anchors[0] == _BY_COUNT


def _note(unwind: Unwind, has_unplaced: bool, is_cut: bool) -> str | None:
    parts = []
    last = unwind.number_of(len(unwind.frames) - 1)
    if is_cut:
        parts.append(f"--limit ends the native unwind at #{last}, so the rest are not counted")
    elif not unwind.frames:
        parts.append(f"no native frames: {unwind.problem or 'the debugger found none'}")
    elif len(unwind.frames) == MAX_NATIVE_FRAMES:
        parts.append(f"the native unwind stops at the limit of {MAX_NATIVE_FRAMES:,} frames")
    elif not is_whole(unwind):
        cause = f": {unwind.problem}" if unwind.problem else ""
        parts.append(f"the native unwind ends early, at #{last}{cause}")
    if has_unplaced:
        parts.append("frames marked #? could not be placed among the native frames")
    return "; ".join(parts) or None


def _location(frame: NativeFrame) -> Location:
    module = module_name(frame.module)
    return Location(frame.function or "", module, None, "native", frame.pc, source=frame.source)


class NativeFrames:
    """Native frames become further locations of the snapshot."""

    def __init__(
        self,
        snapshot: Snapshot,
        machine: Machine,
        runtime_address: int,
        shows_plumbing: bool,
        limit: int | None = None,
    ) -> None:
        self._locations = snapshot.locations
        self._machine = machine
        self._interpreter = machine.module_at(runtime_address)
        self._shows_plumbing = shows_plumbing
        self._limit = limit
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
        anchors = memoryview(state.anchors).cast("Q")
        limit = self._limit or MAX_NATIVE_FRAMES
        most = min(max(_FIRST_UNWIND, 2 * limit), MAX_NATIVE_FRAMES)
        while True:
            unwind = self._machine.unwind(thread, most, with_source=True) if thread else Unwind([])
            is_cut = len(unwind.frames) == most < MAX_NATIVE_FRAMES
            if is_cut:
                unwind = unwind._replace(problem="--limit")
            native = native_stack(unwind, self._interpreter, self._shows_plumbing)
            merged = merge_frames(anchors, native)
            if not is_cut:
                break
            if needs_whole_unwind(anchors, unwind.frames[0]):
                most = MAX_NATIVE_FRAMES
            # The last native frame may yet turn out to run Python frames.
            elif any(index not in (None, most - 1) for _, index in merged[limit - 1 :]):
                break
            else:
                most = min(4 * most, MAX_NATIVE_FRAMES)
        numbers = tuple(None if index is None else unwind.number_of(index) for _, index in merged)
        frames = []
        for python, index in merged:
            if python is not None:
                frames.append(state.frames[python])
            elif index is not None:
                frames.append(self._index(_location(unwind.frames[index])))
        note = _note(unwind, None in (numbers[:limit] if is_cut else numbers), is_cut)
        return state._replace(
            frames=frames, numbers=numbers, native_note=note, has_unseen_frames=is_cut
        )
