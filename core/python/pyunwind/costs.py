"""Adds up a profile's samples, in time proportional to its tree and without recursion."""

from __future__ import annotations

import collections
from typing import Hashable, NamedTuple, Sequence, Tuple, TypeVar

from pyunwind.model import Location
from pyunwind.native.profile import NO_PARENT, Profile

Function = Tuple[str, str]  # its name and its file
Key = TypeVar("Key", bound=Hashable)


class Cost(NamedTuple):
    location: Location  # of a function, its hottest line
    own: int  # samples in which it is innermost
    total: int  # samples in which it is on the stack, however many times


def function_of(location: Location) -> Function:
    return location.function, location.file


def sample_count(profile: Profile) -> int:
    return sum(samples for _, node, samples in profile.counts if node != NO_PARENT)


class Tally:
    def __init__(self, profile: Profile) -> None:
        nodes = profile.nodes
        self.own = [0] * len(nodes)  # the samples that end at each node
        for _thread, node, samples in profile.counts:
            if node != NO_PARENT:
                self.own[node] += samples
        self.below = below = self.own.copy()  # and those that pass through it
        self._sizes = sizes = [1] * len(nodes)
        for node in reversed(range(len(nodes))):
            parent = nodes[node][0]
            if parent != NO_PARENT:
                below[parent] += below[node]
                sizes[parent] += sizes[node]
        # The nodes in depth-first order, in which each subtree is one stretch.
        self._order = order = [0] * len(nodes)
        free, free_for_root = [0] * len(nodes), 0
        for node, (parent, _) in enumerate(nodes):
            if parent == NO_PARENT:
                place, free_for_root = free_for_root, free_for_root + sizes[node]
            else:
                place = free[parent]
                free[parent] += sizes[node]
            order[place], free[node] = node, place + 1

    def by(self, keys: Sequence[Key]) -> dict[Key, tuple[int, int]]:
        """Own and total samples for each key, given each node's. A stack adds to a total once."""
        own, below, sizes = self.own, self.below, self._sizes
        sums: dict[Key, list[int]] = collections.defaultdict(lambda: [0, 0, 0])
        for place, node in enumerate(self._order):
            entry = sums[keys[node]]  # own, total, and the end of the last subtree in that total
            entry[0] += own[node]
            if place >= entry[2]:
                entry[1] += below[node]
                entry[2] = place + sizes[node]
        return {key: (entry[0], entry[1]) for key, entry in sums.items() if entry[1]}


def line_costs(profile: Profile, tally: Tally) -> list[Cost]:
    # A catalog may list one line several times.
    first: dict[tuple[str, str, int | None], int] = {}
    lines = [first.setdefault(place[:3], index) for index, place in enumerate(profile.locations)]
    sums = tally.by([lines[location] for _, location in profile.nodes])
    return [Cost(profile.locations[line], *pair) for line, pair in sums.items()]


def function_costs(profile: Profile, sort: str = "self") -> list[Cost]:
    """Hottest first."""
    tally = Tally(profile)
    hottest = {
        function_of(cost.location): cost.location
        for cost in reversed(ranked(line_costs(profile, tally), "self"))
    }
    functions = list(map(function_of, profile.locations))
    sums = tally.by([functions[location] for _, location in profile.nodes])
    return ranked([Cost(hottest[function], *pair) for function, pair in sums.items()], sort)


def ranked(costs: list[Cost], sort: str) -> list[Cost]:
    """Hottest first, by "self" or "total". The order does not depend on that of the samples."""

    def rank(cost: Cost) -> tuple[int, int, str, str, int]:
        place, own, total = cost
        first, second = (own, total) if sort == "self" else (total, own)
        return -first, -second, place.function, place.file, place.line or 0

    return sorted(costs, key=rank)
