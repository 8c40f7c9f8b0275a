"""Folded stacks, as flamegraph.pl reads them: `THREAD;outer (file:line);inner (file:line) N`."""

from __future__ import annotations

import collections
from typing import Iterator

from pyunwind.model import Location
from pyunwind.native.profile import Profile
from pyunwind.text import escape, escape_character
from pyunwind.views.words import file_and_line


def _field(text: str) -> bytes:
    return escape(text).replace(";", escape_character(";")).encode()


def _frame(place: Location) -> bytes:
    is_bare = place.kind != "python" and not place.file
    return _field(place.function if is_bare else f"{place.function} ({file_and_line(place)})")


def export(profile: Profile) -> Iterator[bytes]:
    frames = list(map(_frame, profile.locations))
    threads = [_field(thread.name or f"tid:{thread.tid}") for thread in profile.threads]
    merged: collections.Counter[tuple[bytes, int]] = collections.Counter()
    for thread, node, samples in profile.counts:
        merged[threads[thread], node] += samples
    # One line at a time, since deep stacks make the text far larger than the tree.
    for (name, node), samples in sorted(merged.items()):
        stack = [frames[location] for location in profile.stack(node)]
        yield b"%s %d\n" % (b";".join([name, *reversed(stack)]), samples)
