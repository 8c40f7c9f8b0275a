"""Adds up a profile's samples, in time proportional to its tree and without recursion."""

from __future__ import annotations

from typing import Hashable, Iterable, NamedTuple, Tuple, TypeVar

from pyunwind.model import Location
from pyunwind.profiles.profile_data import NO_PARENT, Profile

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
        self._nodes = nodes = profile.nodes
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
        # The nodes in depth-first order, in which a subtree is one stretch.
        self._order = order = [0] * len(nodes)
        free, free_for_root = [0] * len(nodes), 0
        for node, (parent, _) in enumerate(nodes):
            if parent == NO_PARENT:
                place, free_for_root = free_for_root, free_for_root + sizes[node]
            else:
                place = free[parent]
                free[parent] += sizes[node]
            order[place], free[node] = node, place + 1

    def by_node(self, keys: Iterable[Key]) -> dict[Key, tuple[int, int]]:
        """Own and total samples for each key, given each node's. A stack adds to a total once."""
        return self._sum(*_numbered(keys))

    def by_location(self, keys: Iterable[Key]) -> dict[Key, tuple[int, int]]:
        """The same, given each location's key."""
        numbers, distinct = _numbered(keys)
        return self._sum([numbers[location] for _, location in self._nodes], distinct)

    def _sum(self, groups: list[int], keys: list[Key]) -> dict[Key, tuple[int, int]]:
        own, total, counted_to = ([0] * len(keys) for _ in range(3))
        for group, samples in zip(groups, self.own):
            if samples:
                own[group] += samples
        below, sizes = self.below, self._sizes
        for place, node in enumerate(self._order):
            group = groups[node]
            if place >= counted_to[group]:
                total[group] += below[node]
                counted_to[group] = place + sizes[node]
        return {key: pair for key, pair in zip(keys, zip(own, total)) if pair[1]}


def _numbered(keys: Iterable[Key]) -> tuple[list[int], list[Key]]:
    numbers: dict[Key, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys], list(numbers)


class Costs(NamedTuple):
    functions: list[Cost]
    lines: list[Cost]
    samples: int


def costs_of(profile: Profile, sort: str = "self") -> Costs:
    """The functions come hottest first."""
    tally = Tally(profile)
    # A reader's guess at a frame's kind must not split a line in two.
    places = {place[:3]: place for place in profile.locations}
    sums = tally.by_location(places[place[:3]] for place in profile.locations)
    lines = ranked([Cost(place, *pair) for place, pair in sums.items()], "self")
    hottest = {function_of(cost.location): cost.location for cost in reversed(lines)}
    by_function = tally.by_location(map(function_of, profile.locations))
    functions = [Cost(hottest[function], *pair) for function, pair in by_function.items()]
    return Costs(ranked(functions, sort), lines, sum(tally.own))


def ranked(costs: list[Cost], sort: str) -> list[Cost]:
    """Hottest first, by "self" or "total". The order does not depend on that of the samples."""

    def rank(cost: Cost) -> tuple[int, int, str, str, int]:
        place, own, total = cost
        first, second = (own, total) if sort == "self" else (total, own)
        return -first, -second, place.function, place.file, place.line or 0

    return sorted(costs, key=rank)
