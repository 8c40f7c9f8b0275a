"""speedscope's own format: a sampled profile for each thread, over one list of frames."""

from __future__ import annotations

from typing import Iterator

from pyunwind.formats.samples import (
    SpelledStacks,
    Track,
    as_json,
    batched,
    open_object,
    title,
    tracks,
)
from pyunwind.model import Location
from pyunwind.native.profile import Profile, ProfileThread
from pyunwind.text import escape

# speedscope recognises the format by this text.
_SCHEMA = "https://www.speedscope.app/file-format-schema.json"


def _frame(place: Location) -> dict[str, object]:
    frame: dict[str, object] = {"name": escape(place.function)}
    if place.file:
        frame["file"] = escape(place.file)
    if place.line is not None:
        frame["line"] = place.line
    return frame


def _thread(track: Track, stacks: SpelledStacks, interval: float | None) -> Iterator[bytes]:
    # Whole nanoseconds add up exactly, which fractions of a second would not.
    unit, weight = ("nanoseconds", max(1, round(interval * 1e9))) if interval else ("none", 1)
    weights: list[int] = []

    def samples() -> Iterator[bytes]:
        for node, count, _, _ in track.runs:
            weights.append(count)
            yield b"[%s]" % stacks[node][1:]

    yield open_object({"type": "sampled", "name": track.name, "unit": unit, "startValue": 0})
    yield b'"samples":['
    yield from batched(samples(), b",")
    yield b'],"weights":['
    yield from batched((b"%d" % (count * weight) for count in weights), b",")
    yield b'],"endValue":%d}' % (sum(weights) * weight)


def export(profile: Profile) -> Iterator[bytes]:
    spellings = [b",%d" % index for index in range(len(profile.locations))]
    stacks = SpelledStacks(profile, spellings, innermost_first=False)
    # speedscope shows nothing of a file without a profile.
    threads = list(tracks(profile)) or [
        Track(ProfileThread(0, 0, None, False), "no samples", [], [])
    ]
    yield open_object({"$schema": _SCHEMA, "exporter": "pyunwind", "name": title(profile)})
    yield b'"shared":{"frames":%s},"profiles":[' % as_json(list(map(_frame, profile.locations)))
    for index, track in enumerate(threads):
        if index:
            yield b","
        yield from _thread(track, stacks, profile.interval)
    yield b"]}\n"
