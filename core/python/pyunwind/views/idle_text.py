"""The lines under a view that account for waiting threads."""

from __future__ import annotations

import collections
from typing import Counter

from pyunwind.library_code import is_entry_point, is_library_file
from pyunwind.model import file_and_line
from pyunwind.profiles.idle_threads import Idle, Split, running_share
from pyunwind.profiles.profile_data import Profile
from pyunwind.text import plural
from pyunwind.views.fitting import ShortPaths
from pyunwind.views.page import Page

_PLACES = 3
_MOSTLY_WAITING = 0.5


def _places(profile: Profile, idle: Idle) -> str:
    """Each stack goes by the user's innermost line, which says more than threading.py's."""
    paths = ShortPaths(place.file for place in profile.locations)
    names: Counter[str] = collections.Counter()
    for node, samples in idle.stacks.items():
        stack = [profile.locations[place] for place in profile.stack(node)]
        lines = [place for place in stack if place.line is not None] or stack
        own = (each for each in lines if not is_library_file(each.file))
        place = next(
            (each for each in own if not is_entry_point(each.function, each.file)), lines[0]
        )
        where = file_and_line(place._replace(file=paths.ending(place.file)))
        names[f"{place.function} ({where})" if where else place.function] += samples
    listed = ", ".join(sorted(names, key=lambda name: (-names[name], name))[:_PLACES])
    others = len(names) - _PLACES
    return f"{listed} and {plural(others, 'other place')}" if others > 0 else listed


def idle_lines(split: Split, page: Page) -> list[str]:
    if split.did_all_wait:
        return page.prose("Every thread waited, so these are the waits.")
    lines = []
    for idle, did, doubt in (
        (split.waiting, "waited", ""),
        (
            split.unmoved,
            "stayed at one line",
            " That is a wait or a long call: `--mode cpu` tells.",
        ),
    ):
        if idle.threads:
            lines += page.prose(
                f"{plural(idle.threads, 'thread')} {did} in {_places(split.shown, idle)}.{doubt}"
                f" The shares leave out those {sum(idle.stacks.values())} samples;"
                " --idle counts them."
            )
    running = running_share(split.shown)
    if running is not None and running < _MOSTLY_WAITING:
        lines += page.prose(
            "Most of the samples shown are waits, for I/O, a lock or the GIL."
            " To see what computes, sample with `--mode cpu`."
        )
    return lines
