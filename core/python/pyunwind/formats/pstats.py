"""What `pstats.Stats` loads: a marshalled dict from each function to its figures and callers."""

from __future__ import annotations

import functools
import marshal
import re
from typing import Iterator, Tuple

from pyunwind.formats.samples import has_processes, literal, lowest_lines, tick_nanoseconds
from pyunwind.model import Location
from pyunwind.profiles.costs import Tally, function_of
from pyunwind.profiles.profile_data import NO_PARENT, Profile

_Label = Tuple[str, int, str]  # file, line, function
_MARSHAL_VERSION = 2  # every Python 3 reads it, whichever one the debugger has
_NO_FILE = "~"  # as cProfile marks a built-in
# snakeviz puts names into a page's script as they are, where these would end it.
_SCRIPT_END = re.compile(r"<(?=/|!--)")


def _text(name: str) -> str:
    return literal(name, _SCRIPT_END)


def _labels(locations: list[Location]) -> list[_Label]:
    lowest = lowest_lines(locations)
    return [
        (_text(file) or _NO_FILE, lowest.get((name, file), 0), _text(name))
        for name, file in map(function_of, locations)
    ]


def export(profile: Profile) -> Iterator[bytes]:
    interval = tick_nanoseconds(profile) / 1e9

    @functools.lru_cache(maxsize=None)  # most calls have the same few figures
    def figures(own: int, total: int) -> tuple[int, int, float, float]:
        return total, total, own * interval, total * interval  # samples stand in for calls

    tally, labels = Tally(profile), _labels(profile.locations)
    costs = tally.by_location(labels)
    functions = [labels[location] for _, location in profile.nodes]
    callers: dict[_Label, dict[_Label, object]] = {function: {} for function in costs}
    calls = [
        None if parent == NO_PARENT else (functions[parent], function)
        for (parent, _), function in zip(profile.nodes, functions)
    ]
    for call, pair in tally.by_node(calls).items():
        if call:
            callers[call[1]][call[0]] = figures(*pair)
    stats: dict[_Label, object] = {
        function: (*figures(*pair), callers[function]) for function, pair in costs.items()
    }
    if not stats:  # which pstats would refuse
        stats[_NO_FILE, 0, "<no samples>"] = (*figures(0, 0), {})
    yield marshal.dumps(stats, _MARSHAL_VERSION)


def notes(profile: Profile) -> list[str]:
    found = ["the format adds all processes together"] if has_processes(profile) else []
    if not profile.interval:
        tick = tick_nanoseconds(profile) / 1e6
        found.append(f"the profile has no times, so a sample counts as {tick:g} ms")
    return found
