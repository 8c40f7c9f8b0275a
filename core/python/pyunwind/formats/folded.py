"""Folded stacks, as flamegraph.pl reads them: `THREAD;outer (file:line);inner (file:line) N`."""

from __future__ import annotations

import collections
from typing import Iterator

from pyunwind.formats.folded_names import spell_frame, spell_thread
from pyunwind.formats.samples import SpelledStacks
from pyunwind.profiles.profile_data import NO_PARENT, Profile


def export(profile: Profile) -> Iterator[bytes]:
    frames = [f";{spell_frame(place)}".encode() for place in profile.locations]
    stacks = SpelledStacks(profile, frames, innermost_first=False)
    threads = [spell_thread(thread).encode() for thread in profile.threads]
    merged: collections.Counter[tuple[bytes, int]] = collections.Counter()
    for thread, node, samples in profile.counts:
        if samples and node != NO_PARENT:
            merged[threads[thread], node] += samples
    # One line at a time, since deep stacks make the text far larger than the tree.
    for (name, node), samples in sorted(merged.items(), key=lambda item: item[0][0]):
        yield b"%s%s %d\n" % (name, stacks[node], samples)
