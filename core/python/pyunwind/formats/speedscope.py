"""speedscope's own format: a sampled profile for each thread, over one list of frames."""

from __future__ import annotations

from typing import Iterator

from pyunwind.formats.samples import (
    SpelledStacks,
    Track,
    as_json,
    batched,
    open_object,
    order_notes,
    tick_nanoseconds,
    title,
    tracks,
)
from pyunwind.model import Location
from pyunwind.profiles.profile_data import NO_PARENT, Profile
from pyunwind.text import escape, plural

# speedscope recognises the format by this text.
_SCHEMA = "https://www.speedscope.app/file-format-schema.json"
# It recurses over a stack as it loads, and overflows between 2,000 and 3,000 frames.
MAX_DEPTH = 1500
_CUT_MARKER = "<frames left out>"


def _frame(place: Location) -> dict[str, object]:
    frame: dict[str, object] = {"name": escape(place.function)}
    if place.file:
        frame["file"] = escape(place.file)
    if place.line is not None:
        frame["line"] = place.line
    return frame


def _cut(stack: bytes, marker: bytes) -> bytes:
    """Keeps both ends: the innermost frame has the self time, the outermost ones the context."""
    if stack.count(b",") <= MAX_DEPTH:
        return stack
    outer = stack.split(b",", MAX_DEPTH // 2)[:-1]
    inner = stack.rsplit(b",", MAX_DEPTH // 2)[1:]
    return b",".join([*outer, marker, *inner])


def _thread(profile: Profile, track: Track, stacks: SpelledStacks) -> Iterator[bytes]:
    # Whole nanoseconds add up exactly, which fractions of a second would not.
    tick = tick_nanoseconds(profile)
    unit, weight = ("nanoseconds", tick) if profile.interval else ("none", 1)
    marker = b"%d" % len(profile.locations)
    weights: list[int] = []

    def samples() -> Iterator[bytes]:
        # A gap has an empty stack, which speedscope draws as a blank and leaves out of its shares.
        for node, count, first, last in track.runs:
            weights.append(count * weight if count else (last - first) * weight // tick)
            stack = stacks[node]
            yield b"[%s]" % (_cut(stack, marker) if len(stack) > MAX_DEPTH else stack)[1:]

    yield open_object({"type": "sampled", "name": track.name, "unit": unit, "startValue": 0})
    yield b'"samples":['
    yield from batched(samples(), b",")
    yield b'],"weights":%s,"endValue":%d}' % (as_json(weights), sum(weights))


def export(profile: Profile) -> Iterator[bytes]:
    spellings = [b",%d" % index for index in range(len(profile.locations))]
    stacks = SpelledStacks(profile, spellings, innermost_first=False)
    frames = [*map(_frame, profile.locations), {"name": _CUT_MARKER}]
    yield open_object({"$schema": _SCHEMA, "exporter": "pyunwind", "name": title(profile)})
    yield b'"shared":{"frames":%s},"profiles":[' % as_json(frames)
    for index, track in enumerate(tracks(profile)):
        if index:
            yield b","
        yield from _thread(profile, track, stacks)
    yield b"]}\n"


def notes(profile: Profile) -> list[str]:
    depths = {NO_PARENT: 0}
    for node, (parent, _) in enumerate(profile.nodes):
        depths[node] = depths[parent] + 1
    cut = sum(samples for _, node, samples in profile.counts if depths[node] > MAX_DEPTH)
    too_deep = (
        f"in {plural(cut, 'sample')} deeper than {MAX_DEPTH:,} frames, "
        f"{_CUT_MARKER} stands for the middle of the stack"
    )
    return order_notes(profile) + ([too_deep] if cut else [])
