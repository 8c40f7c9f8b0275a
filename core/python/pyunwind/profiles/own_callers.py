"""Finds the line of the user's own code that led to a function which is not theirs."""

from __future__ import annotations

import collections
from typing import Collection, NamedTuple

from pyunwind.library_code import is_entry_point, is_library_file
from pyunwind.model import Location
from pyunwind.profiles.costs import Cost, Function, Tally, function_of, ranked
from pyunwind.profiles.profile_data import NO_PARENT, Profile


class OwnCaller(NamedTuple):
    location: Location
    share: float  # of the function's samples


def _is_own(place: Location) -> bool:
    # A saved profile can give a native frame as a Python frame without a line.
    return place.kind == "python" and place.line is not None and not is_library_file(place.file)


def own_callers(profile: Profile, costs: Collection[Cost], sort: str) -> dict[Function, OwnCaller]:
    """The commonest such line for each function, by the samples that `sort` ranks."""
    places = profile.locations
    wanted = {function_of(cost.location): cost for cost in costs if not _is_own(cost.location)}
    if not wanted:
        return {}
    is_own = [_is_own(each) and not is_entry_point(each.function, each.file) for each in places]
    functions = list(map(function_of, places))
    nearest: list[Location | None] = []  # for each node, the innermost own line of its stack
    keys = []
    for parent, location in profile.nodes:
        caller = None if parent == NO_PARENT else nearest[parent]
        nearest.append(places[location] if is_own[location] else caller)
        keys.append((functions[location], caller) if functions[location] in wanted else None)
    callers = collections.defaultdict(list)
    for key, pair in Tally(profile).by_node(keys).items():
        if key and key[1]:
            callers[key[0]].append(Cost(key[1], *pair))
    found = {}
    for function, candidates in callers.items():
        whole = wanted[function]
        by_self = sort == "self" and whole.own > 0
        best = ranked(candidates, "self" if by_self else "total")[0]
        if share := (best.own / whole.own if by_self else best.total / whole.total):
            found[function] = OwnCaller(best.location, share)
    return found
