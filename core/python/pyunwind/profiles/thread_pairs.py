"""Pairs the threads of two runs. Ids differ between runs, and some formats hold no names."""

from __future__ import annotations

import collections
import os
from typing import Callable, Hashable, NamedTuple

from pyunwind.profiles.costs import Function, function_of
from pyunwind.profiles.profile_data import NO_PARENT, Profile, ProfileThread


class _Candidate(NamedTuple):
    side: int  # 0 for the profile, 1 for the baseline
    position: int  # among the threads of its side
    thread: ProfileThread
    entry: Function | None


def thread_label(thread: ProfileThread) -> str:
    name = thread.name or f"tid:{thread.tid}"
    return f"process {thread.pid}: {name}" if thread.pid else name


def _name(thread: ProfileThread) -> str:
    """Process ids differ between runs too, so threads are paired across processes."""
    return thread_label(thread._replace(pid=0))


def paired_labels(profile: Profile, baseline: Profile) -> list[list[str]]:
    """A label for each thread of each side. Threads with equal labels are to be compared."""
    sides = (profile, baseline)
    labels = [[_name(thread) for thread in side.threads] for side in sides]
    unpaired = {
        _Candidate(number, position, side.threads[position], entry)
        for number, side in enumerate(sides)
        for position, entry in _entry_functions(side).items()
    }

    def pair_by(key: Callable[[_Candidate], Hashable]) -> None:
        groups = collections.defaultdict(list)
        for each in sorted(unpaired, key=lambda each: (each.side, each.position)):
            if value := key(each):
                groups[value].append(each)
        for group in groups.values():
            if group[0].side != group[-1].side and (label := _shared_label(group)):
                unpaired.difference_update(group)
                for each in group:
                    labels[each.side][each.position] = label

    pair_by(lambda each: each.thread.name or _is_unknown(each.thread))
    pair_by(lambda each: each.thread.is_main)
    # An id alone is no evidence: in a container, each run hands out the same ones.
    pair_by(lambda each: each.thread.tid and (each.thread.tid, each.entry))
    pair_by(lambda each: not _is_unknown(each.thread) and each.entry)
    for each in unpaired:
        if each.side and not each.thread.name:
            labels[1][each.position] += " in the baseline"
    return labels


def _is_unknown(thread: ProfileThread) -> bool:
    """It stands for all the threads of a file that does not tell them apart."""
    return not thread.tid and not thread.name


def _shared_label(group: list[_Candidate]) -> str | None:
    """None if only their names tell that the threads differ."""
    first = group[0]
    names = {each.thread.name for each in group if each.thread.name}
    is_main = all(each.thread.is_main for each in group)
    if len(names) > 1 and all(each.thread.name for each in group) and not is_main:
        return None
    if len(names) == 1 or (names and is_main):
        return next(each.thread.name for each in group if each.thread.name)
    if is_main:
        return "main thread"
    if not first.entry or len({each.thread.tid for each in group}) == 1:
        return _name(first.thread)
    function, file = first.entry
    return f"threads that run {function} ({os.path.basename(file)})"


def _entry_functions(profile: Profile) -> dict[int, Function | None]:
    """For each sampled thread, its commonest outermost Python function outside `threading`."""
    # The file tells which frames are Python's, since a saved profile may have lost their kinds.
    functions = [
        function_of(place)
        if place.file.endswith((".py", ">")) and os.path.basename(place.file) != "threading.py"
        else None
        for place in profile.locations
    ]
    entries: list[Function | None] = []
    for parent, location in profile.nodes:
        entries.append((None if parent == NO_PARENT else entries[parent]) or functions[location])
    seen: dict[int, collections.Counter[Function]] = collections.defaultdict(collections.Counter)
    for thread, node, samples in profile.counts:
        if samples:
            counts = seen[thread]
            if node != NO_PARENT and (entry := entries[node]):
                counts[entry] += samples
    return {
        thread: counts.most_common(1)[0][0] if counts else None for thread, counts in seen.items()
    }
