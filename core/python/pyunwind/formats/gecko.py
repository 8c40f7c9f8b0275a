"""The Gecko profile format, which the Firefox Profiler upgrades from any version as it loads."""

from __future__ import annotations

import re
from typing import Iterator

from pyunwind.errors import CommandError
from pyunwind.formats.samples import (
    Track,
    as_json,
    batched,
    literal,
    lowest_lines,
    open_object,
    order_notes,
    tick_nanoseconds,
    title,
    tracks,
)
from pyunwind.model import Location
from pyunwind.profiles.profile_data import NO_PARENT, Profile

_VERSION = 27
# The format has no weights, so a few bytes of a folded file could ask for a disk's worth of rows.
MAX_SAMPLES = 50_000_000
_CATEGORIES = {
    "other": ("Other", "grey"),
    "python": ("Python", "yellow"),
    "native": ("Native", "blue"),
    "gc": ("GC", "orange"),
    "task": ("Task", "green"),
}
_CATEGORY_NUMBERS = {kind: number for number, kind in enumerate(_CATEGORIES)}
_FRAME_COLUMNS = "location relevantForJS innerWindowID implementation line column category"
# The reader takes a frame's label apart at these, so they must not come from a name.
_FUNCTION_SYNTAX = re.compile(r"(?<= )\((?=in )|^0(?=x)")
_MODULE_SYNTAX = re.compile(r"[()]")
_FILE_SYNTAX = re.compile(r"(?<= )\(|(?<= -)>(?= )|(?<=^in) |:(?=\d+$)")
_BARE_SYNTAX = re.compile(r"(?<= )\((?=in |.*:\d+\))|:(?=\d+(\[\d+\])?$)|^0(?=x)")


def _label(place: Location, first_line: int) -> str:
    function = literal(place.function, _FUNCTION_SYNTAX)
    # Even without a module: a bare `??` would take in the `??` of every module.
    if place.kind == "native":
        return f"{function} (in {literal(place.file, _MODULE_SYNTAX)})"
    if not place.file:
        return literal(place.function, _BARE_SYNTAX)
    return f"{function} ({literal(place.file, _FILE_SYNTAX)}:{first_line})"


def _labels(locations: list[Location]) -> list[str]:
    """Equal labels make one function, so all its lines are labelled with the lowest."""
    lowest = lowest_lines(locations)
    return [_label(place, lowest.get((place.function, place.file), 0)) for place in locations]


def _schema(columns: str) -> dict[str, int]:
    return {name: index for index, name in enumerate(columns.split())}


def _stack_rows(profile: Profile, track: Track) -> dict[int, int]:
    """Numbers the nodes that a thread uses, with parents first."""
    used = {NO_PARENT}
    for node, _ in track.counts:
        while node not in used:
            used.add(node)
            node = profile.nodes[node][0]
    used.remove(NO_PARENT)
    return {node: row for row, node in enumerate(sorted(used))}


def _samples(track: Track, rows: dict[int, bytes], tick: int) -> Iterator[bytes]:
    for node, samples, first, last in track.runs:
        if not samples:
            # The viewer stretches a sample to its neighbours. Rows without a stack fence a gap off.
            samples, last = 2, last - tick
        row = rows[node]
        yield b"[%s,%.3f,0]" % (row, first / 1e6)
        for index in range(1, samples):
            yield b"[%s,%.3f,0]" % (row, (first + (last - first) * index / (samples - 1)) / 1e6)


def _thread(profile: Profile, track: Track, tid: int, labels: list[str]) -> Iterator[bytes]:
    rows = {node: b"%d" % row for node, row in _stack_rows(profile, track).items()}
    nodes = [profile.nodes[node] for node in rows]
    rows[NO_PARENT] = b"null"
    frames = {place: row for row, place in enumerate(dict.fromkeys(place for _, place in nodes))}
    strings: dict[str, int] = {}
    frame_table = []
    for index in frames:
        place = profile.locations[index]
        label = strings.setdefault(labels[index], len(strings))
        category = _CATEGORY_NUMBERS.get(place.kind, 0)
        is_relevant = place.kind != "native"  # to the viewer's "JavaScript" filter
        frame_table.append([label, is_relevant, None, None, place.line, None, category, 0])
    yield open_object(
        {
            # The viewer would show Firefox's own main thread under the name of the process.
            "name": f"GeckoMain (tid {tid})" if track.name == "GeckoMain" else track.name,
            "processType": "default",
            "processName": f"Python {track.thread.pid}" if track.thread.pid else "Python",
            "pid": track.thread.pid,
            "tid": tid,
            "registerTime": 0,
            "unregisterTime": None,
            "markers": {
                "schema": _schema("name startTime endTime phase category data"),
                "data": [],
            },
            "stringTable": list(strings),
            "frameTable": {"schema": _schema(f"{_FRAME_COLUMNS} subcategory"), "data": frame_table},
        }
    )
    yield b'"stackTable":{"schema":%s,"data":[' % as_json(_schema("prefix frame"))
    yield from batched((b"[%s,%d]" % (rows[up], frames[place]) for up, place in nodes), b",")
    yield b']},"samples":{"schema":%s,"data":[' % as_json(_schema("stack time eventDelay"))
    yield from batched(_samples(track, rows, tick_nanoseconds(profile)), b",")
    yield b"]}}"


def _meta(profile: Profile) -> dict[str, object]:
    return {
        "version": _VERSION,
        "product": title(profile),
        "interval": tick_nanoseconds(profile) / 1e6,
        "startTime": 0,
        "shutdownTime": None,
        "presymbolicated": True,
        **dict.fromkeys(("processType", "stackwalk", "debug", "gcpoison", "asyncstack"), 0),
        "categories": [
            {"name": name, "color": colour, "subcategories": ["Other"]}
            for name, colour in _CATEGORIES.values()
        ],
        "markerSchema": [],
    }


def export(profile: Profile) -> Iterator[bytes]:
    total = sum(samples for _, _, samples in profile.counts)
    if total > MAX_SAMPLES:
        raise CommandError(
            f"The profile has {total:,} samples, and a gecko file holds {MAX_SAMPLES:,}.\n"
            "Save it in another format, such as speedscope or pprof."
        )
    labels = _labels(profile.locations)
    yield open_object({"meta": _meta(profile), "libs": [], "pausedRanges": [], "processes": []})
    yield b'"threads":['
    taken: set[int] = set()
    for index, track in enumerate(tracks(profile)):
        # Tracks need ids of their own, but one thread can be in several interpreters.
        tid = -index if track.thread.tid in taken else track.thread.tid
        taken.add(tid)
        if index:
            yield b","
        yield from _thread(profile, track, tid, labels)
    yield b"]}\n"


def notes(profile: Profile) -> list[str]:
    invented = (
        ["the profile has no times, so each sample is shown as 1 ms"] if profile.counts else []
    )
    return order_notes(profile) + ([] if profile.interval else invented)
