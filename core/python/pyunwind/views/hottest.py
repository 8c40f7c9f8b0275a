"""The table of the hottest functions."""

from __future__ import annotations

import collections
from typing import NamedTuple

from pyunwind.model import Location
from pyunwind.native.profile import NO_PARENT, Profile
from pyunwind.text import Style, display_width, plural
from pyunwind.views.words import file_and_line

_ROWS = 15
_MAX_NAME_COLUMN = 40


class FunctionCost(NamedTuple):
    location: Location  # its hottest line
    own: int  # samples in which it is innermost
    total: int  # samples in which it is on the stack, however many times


def function_costs(profile: Profile) -> list[FunctionCost]:
    """Hottest first. It takes time in proportion to the tree, not to the depth of each stack."""
    nodes = profile.nodes
    own = [0] * len(profile.locations)
    below = [0] * len(nodes)
    for _thread, node, samples in profile.counts:
        own[nodes[node][1]] += samples
        below[node] += samples
    children: dict[int, list[int]] = collections.defaultdict(list)
    for node in reversed(range(len(nodes))):
        parent = nodes[node][0]
        children[parent].append(node)
        if parent != NO_PARENT:
            below[parent] += below[node]

    functions = [(location.function, location.file) for location in profile.locations]
    # Only a function's outermost frame adds to its total. ~node marks the end of that frame.
    total = [0] * len(profile.locations)
    on_stack: set[tuple[str, str]] = set()
    pending = children[NO_PARENT]
    while pending:
        node = pending.pop()
        if node < 0:
            on_stack.remove(functions[nodes[~node][1]])
            continue
        location = nodes[node][1]
        if functions[location] not in on_stack:
            on_stack.add(functions[location])
            total[location] += below[node]
            pending.append(~node)
        pending += children.get(node, ())

    lines: dict[tuple[str, str], list[int]] = collections.defaultdict(list)
    for location, function in enumerate(functions):
        lines[function].append(location)
    costs = [
        FunctionCost(
            profile.locations[max(group, key=lambda line: (own[line], total[line]))],
            sum(own[line] for line in group),
            sum(total[line] for line in group),
        )
        for group in lines.values()
    ]
    return sorted(
        (cost for cost in costs if cost.total),
        key=lambda cost: (-cost.own, -cost.total, cost.location.function, cost.location.file),
    )


def table_lines(profile: Profile, style: Style) -> list[str]:
    costs = function_costs(profile)
    if not costs:
        return []
    samples = sum(cost.own for cost in costs)
    shown = costs[:_ROWS]
    widths = [display_width(style.plain(cost.location.function)) for cost in shown]
    column = min(max(len("function"), *widths), _MAX_NAME_COLUMN)
    lines = [style.heading(f"  self   total  samples  {'function':<{column}}  hottest line")]
    for (location, own, total), width in zip(shown, widths):
        name = style.function(location.function) + " " * (column - width)
        place = style.place(file_and_line(location))
        lines.append(f"{own / samples:6.1%}  {total / samples:6.1%}  {own:7}  {name}  {place}")
    if len(costs) > _ROWS:
        lines.append(style.note(f"[and {plural(len(costs) - _ROWS, 'more function')}]"))
    return lines
