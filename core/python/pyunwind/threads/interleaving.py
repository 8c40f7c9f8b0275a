"""Puts Python frames among all of a thread's native frames, and unwinds only as far as is asked."""

from __future__ import annotations

import itertools
from typing import Iterator, NamedTuple, Sequence

from pyunwind.binding.merge import NativeStack, merge_frames, native_stack
from pyunwind.machine import MAX_NATIVE_FRAMES, NativeFrame, Unwind
from pyunwind.threads.native_frames import needs_whole_unwind

_FIRST_UNWIND = 32


class Line(NamedTuple):
    """A Python frame or a note, as text that is safe to print."""

    function: str
    file: str | None = None
    line: int | None = None


class PythonStack(NamedTuple):
    lines: Sequence[Line]  # innermost first
    anchors: Sequence[int]
    notes: Sequence[Line] = ()  # to follow the last frame


Group = Sequence[Line]


def _add_groups(stack: PythonStack, native: NativeStack, groups: dict[int, list[Line]]) -> None:
    """Each is keyed by the native frame that follows it, or by the count of those if none does."""
    pending: list[Line] = []
    notes, last = stack.notes, len(stack.lines) - 1
    for python, index in merge_frames(stack.anchors, native):
        if python is not None:
            line = stack.lines[python]
            if index is None:
                line = line._replace(function=f"{line.function} [position unknown]")
            pending.append(line)
            if python == last:
                pending += notes
                notes = ()
        elif pending and index is not None:
            groups.setdefault(index, []).extend(pending)
            pending = []
    groups.setdefault(native.count, []).extend([*pending, *notes])


def interleave(
    stacks: Sequence[PythonStack], natives: Iterator[NativeFrame], interpreter: str | None
) -> Iterator[Group]:
    """For each native frame, the lines that go with it. Then one group that follows them all."""
    frames = list(itertools.islice(natives, _FIRST_UNWIND))
    most, done = _FIRST_UNWIND, 0
    if frames and any(needs_whole_unwind(stack.anchors, frames[0]) for stack in stacks):
        most = MAX_NATIVE_FRAMES
    while True:
        frames += itertools.islice(natives, most - len(frames))
        is_cut = len(frames) == most
        unwind = Unwind(frames, problem="there may be more" if is_cut else None)
        native = native_stack(unwind, interpreter, shows_plumbing=True)
        groups: dict[int, list[Line]] = {}
        for stack in reversed(stacks):  # an interpreter is newer than the one that entered it
            _add_groups(stack, native, groups)
        # What the last frame runs is known only with its caller.
        settled = len(frames) - 1 if is_cut else len(frames) + 1
        yield from (groups.get(index, ()) for index in range(done, settled))
        if not is_cut:
            return
        most, done = 4 * most, settled
