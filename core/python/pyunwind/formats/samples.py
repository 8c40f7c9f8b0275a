"""What the exporters share: a thread's samples in order, and stacks spelled out."""

from __future__ import annotations

import json
import re
from typing import Dict, Iterable, Iterator, NamedTuple, Sequence, Tuple

from pyunwind.model import Location
from pyunwind.profiles.profile_data import NO_PARENT, Profile, ProfileThread
from pyunwind.profiles.thread_pairs import thread_label
from pyunwind.text import escape, escape_character

_NOMINAL_INTERVAL = 0.001  # spaces the samples of a profile that has no times
_GAP_TICKS = 4  # jitter and late wake-ups put ticks up to 2.5 intervals apart
_BATCH_BYTES = 1 << 16
_CACHE_BYTES = 32 << 20


Run = Tuple[int, int, int, int]  # as Timeline.runs gives them


class Track(NamedTuple):
    thread: ProfileThread
    name: str  # unlike that of any other track
    counts: list[tuple[int, int]]  # node, samples
    # Can be read once. A run of no samples is a gap: the thread was not sampled between its times.
    runs: Iterable[Run]


def tracks(profile: Profile) -> list[Track]:
    """The threads that have samples, the main one first. Viewers refuse a file without a track."""
    counts: dict[int, list[tuple[int, int]]] = {}
    for index, node, samples in profile.counts:
        if samples:
            counts.setdefault(index, []).append((node, samples))
    if not counts:
        return [Track(ProfileThread(0, 0, None, False), "no samples", [], [])]
    order = in_order(profile, counts)
    names = _distinct_names([profile.threads[index] for index in order])
    return [
        Track(profile.threads[index], name, counts[index], _runs(profile, index, counts[index]))
        for index, name in zip(order, names)
    ]


def in_order(profile: Profile, indices: Iterable[int]) -> list[int]:
    """Those threads process by process, each main thread before the others."""
    threads = profile.threads
    return sorted(indices, key=lambda at: (threads[at].pid, not threads[at].is_main, at))


def has_processes(profile: Profile) -> bool:
    return any(thread.pid for thread in profile.threads)


def _distinct_names(threads: list[ProfileThread]) -> list[str]:
    names = [escape(thread_label(thread)) for thread in threads]
    for differences in (
        [f"tid {thread.tid}" for thread in threads],
        [f"interpreter {thread.interpreter}" for thread in threads],
        [f"track {number}" for number, _ in enumerate(threads, 1)],
    ):
        seen: dict[str, set[str]] = {}
        for name, difference in zip(names, differences):
            seen.setdefault(name, set()).add(difference)
        names = [
            f"{name} ({difference})" if len(seen[name]) > 1 else name
            for name, difference in zip(names, differences)
        ]
    return names


def lowest_lines(locations: list[Location]) -> dict[tuple[str, str], int]:
    """For formats with one line to a function, by its name and file. Its first is not known."""
    lowest: dict[tuple[str, str], int] = {}
    for place in locations:
        if place.line is not None and place.line > 0:
            key = place.function, place.file
            lowest[key] = min(place.line, lowest.get(key, place.line))
    return lowest


def tick_nanoseconds(profile: Profile) -> int:
    return max(1, round((profile.interval or _NOMINAL_INTERVAL) * 1e9))


def _runs(profile: Profile, thread: int, counts: list[tuple[int, int]]) -> Iterator[Run]:
    tick = tick_nanoseconds(profile)
    if profile.timeline is None:
        start = 0
        for node, samples in counts:
            yield node, samples, start, start + (samples - 1) * tick
            start += samples * tick
        return
    previous, longest = -tick, _GAP_TICKS * tick
    for run in profile.timeline.runs(thread):
        node, samples, first, last = run
        if first - previous > longest:
            yield NO_PARENT, 0, previous + tick, first
        previous = last
        if last - first > longest * (samples - 1):
            yield from _with_gaps_between(run, tick)
        else:
            yield run


def _with_gaps_between(run: Run, tick: int) -> Iterator[Run]:
    """A file that does not record missed ticks can give one run for samples that lie far apart."""
    node, samples, first, last = run
    time = first
    for index in range(1, samples):
        yield node, 1, time, time
        end, time = time + tick, first + (last - first) * index // (samples - 1)
        yield NO_PARENT, 0, end, time
    yield node, 1, time, time


def order_notes(profile: Profile) -> list[str]:
    if profile.timeline is not None or not profile.counts:
        return []
    return [
        "the profile does not record the order of its samples, so the file's order is arbitrary"
    ]


def literal(text: str, syntax: re.Pattern[str]) -> str:
    """Also escapes the characters that a reader would take for syntax."""
    return syntax.sub(lambda found: escape_character(found[0]), escape(text))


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
