"""The tree of calls, from the outermost, with all threads together."""

from __future__ import annotations

import collections
import heapq

from pyunwind.model import Location
from pyunwind.profiles.costs import Cost, Function, Tally, function_of, ranked
from pyunwind.profiles.profile_data import NO_PARENT, Profile
from pyunwind.views.page import Page, Row, share

# Without a limit. A count of rows alone would be used up by a framework's outer calls.
_LEAST_SHARE = 0.01
_FEWEST_ROWS, _MOST_ROWS = 15, 200
_MAX_INDENT = 180
_ROOT = 0


class _Calls:
    """The profile's tree with a function's lines merged, and its direct recursion too."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._tally = tally = Tally(profile)
        self.functions: list[Function | None] = [None]
        self.own, self.total = [0], [0]
        self.recursive: set[int] = set()
        self.callees: dict[int, dict[Function, int]] = collections.defaultdict(dict)
        self._call_of: list[int] = []  # of each node
        functions = list(map(function_of, profile.locations))
        for node, (parent, location) in enumerate(profile.nodes):
            call = caller = _ROOT if parent == NO_PARENT else self._call_of[parent]
            function = functions[location]
            if not tally.below[node]:
                call = _ROOT
            elif function == self.functions[caller]:
                self.recursive.add(call)
            else:
                call = self.callees[caller].setdefault(function, len(self.functions))
                if call == len(self.functions):
                    self.functions.append(function)
                    self.own.append(0)
                    self.total.append(0)
                self.total[call] += tally.below[node]
            self.own[call] += tally.own[node]
            self._call_of.append(call)

    def heaviest(self, limit: int, least: float) -> list[tuple[int, int]]:
        """Calls and their depths, in the order of the rows. Each one's callers are among them."""
        chosen: dict[int, list[int]] = collections.defaultdict(list)
        waiting: list[tuple[int, Function, int, int, int]] = []
        call = _ROOT
        for count in range(limit):
            for function, callee in self.callees[call].items():
                heapq.heappush(waiting, (-self.total[callee], function, count, callee, call))
            if not waiting or (count >= _FEWEST_ROWS and -waiting[0][0] < least):
                break
            *_, call, caller = heapq.heappop(waiting)
            chosen[caller].append(call)
        rows, pending = [], [(_ROOT, -1)]
        while pending:
            call, depth = pending.pop()
            rows.append((call, depth))
            pending += [(callee, depth + 1) for callee in reversed(chosen[call])]
        return rows[1:]

    def hottest_lines(self, calls: set[int]) -> dict[int, Location]:
        keys = [
            (call, location) if call in calls else None
            for call, (_, location) in zip(self._call_of, self._profile.nodes)
        ]
        lines = collections.defaultdict(list)
        for key, pair in self._tally.by_node(keys).items():
            if key:
                lines[key[0]].append(Cost(self._profile.locations[key[1]], *pair))
        return {call: ranked(costs, "self")[0].location for call, costs in lines.items()}


def _indent(depth: int, deepest: int, room: int) -> str:
    """Where blanks would leave no room for the name, the depth is a number."""
    if 3 * deepest <= room:
        return "  " * depth
    return " " * depth if depth < room or deepest == room else f"{depth}: ".rjust(room)


def tree_lines(profile: Profile, page: Page, limit: int | None = None) -> list[str]:
    calls = _Calls(profile)
    samples = sum(calls.own)
    shown = calls.heaviest(limit or _MOST_ROWS, 0 if limit else _LEAST_SHARE * samples)
    lines = calls.hottest_lines({call for call, _ in shown})
    deepest, room = max(depth for _, depth in shown), min((page.width - 18) // 3, _MAX_INDENT)
    rows = [
        Row(
            (share(calls.own[call], samples), share(calls.total[call], samples)),
            lines[call],
            _indent(depth, deepest, room),
            " (recursive)" if call in calls.recursive else "",
        )
        for call, depth in shown
    ]
    table = page.table(("self", "total"), rows, (place.file for place in profile.locations))
    return table + page.more(len(calls.functions) - 1 - len(rows), "call")
