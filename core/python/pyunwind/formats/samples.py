"""What the exporters share: a thread's samples in order, and stacks spelled out."""

from __future__ import annotations

import json
from typing import Dict, Iterable, Iterator, NamedTuple, Sequence

from pyunwind.native.profile import NO_PARENT, Profile, ProfileThread
from pyunwind.text import escape

NOMINAL_INTERVAL = 0.001  # spaces the samples of a profile that has no times
_BATCH_BYTES = 1 << 16
_CACHE_BYTES = 32 << 20


class Track(NamedTuple):
    thread: ProfileThread
    name: str
    counts: list[tuple[int, int]]  # node, samples
    runs: Iterable[tuple[int, int, int, int]]  # as Timeline.runs gives them; can be read once


def tracks(profile: Profile) -> Iterator[Track]:
    """The threads that have samples, the main one first."""
    counts: dict[int, list[tuple[int, int]]] = {}
    for index, node, samples in profile.counts:
        if samples:
            counts.setdefault(index, []).append((node, samples))
    for index in sorted(counts, key=lambda index: (not profile.threads[index].is_main, index)):
        thread = profile.threads[index]
        if profile.timeline is None:
            runs = _end_to_end(counts[index], profile.interval or NOMINAL_INTERVAL)
        else:
            runs = profile.timeline.runs(index)
        yield Track(thread, escape(thread.name or f"tid:{thread.tid}"), counts[index], runs)


def _end_to_end(
    counts: list[tuple[int, int]], interval: float
) -> Iterator[tuple[int, int, int, int]]:
    step, start = round(interval * 1e9), 0
    for node, samples in counts:
        yield node, samples, start, start + (samples - 1) * step
        start += samples * step


def title(profile: Profile) -> str:
    python = f"CPython {profile.python_version}" if profile.python_version else "Python"
    return escape(f"{python}, {profile.mode} mode" if profile.mode else python)


class SpelledStacks(Dict[int, bytes]):
    """Maps a node to the joined spellings of its stack's locations.

    Stacks share their callers, so recent ones are kept to build on. All of them would not fit.
    """

    def __init__(self, profile: Profile, spellings: Sequence[bytes], innermost_first: bool) -> None:
        super().__init__({NO_PARENT: b""})
        self._nodes = profile.nodes
        self._spellings = spellings
        self._direction = 1 if innermost_first else -1
        self._size = 0

    def __missing__(self, node: int) -> bytes:
        if self._size > _CACHE_BYTES:
            self.clear()
            self[NO_PARENT], self._size = b"", 0
        parent, location = self._nodes[node]
        ancestor, parts = parent, []
        while ancestor not in self:
            ancestor, caller = self._nodes[ancestor]
            parts.append(self._spellings[caller])
        parts.append(self[ancestor])
        callers = self[parent] = b"".join(parts[:: self._direction])
        stack = self[node] = b"".join((self._spellings[location], callers)[:: self._direction])
        self._size += len(callers) + len(stack)
        return stack


def batched(items: Iterable[bytes], separator: bytes = b"") -> Iterator[bytes]:
    """`separator.join(items)`, in pieces that are worth a write."""
    batch: list[bytes] = []
    size = 0
    for item in items:
        batch.append(item)
        size += len(item)
        if size > _BATCH_BYTES:
            yield separator.join(batch)
            batch, size = [b""], 0
    yield separator.join(batch)


def as_json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def open_object(members: dict[str, object]) -> bytes:
    """The start of a JSON object, to which the caller adds more members and the closing brace."""
    return as_json(members)[:-1] + b","
