"""Shares the debug registers among the code objects that have breakpoints.

A line can be entered at several instructions, and each takes a register. Where there are too few,
code that is on no stack makes do with one, at its gate, and gets the others when it is entered.
"""

from __future__ import annotations

from typing import NamedTuple, Sequence

from pyunwind.binding.bytecode import find_positions
from pyunwind.binding.runtime import Runtime
from pyunwind.breakpoints.watched_code import Watch, WatchedCode


class Plan(NamedTuple):
    watches: list[Watch]
    unserved: set[int]  # the code objects whose hits may be missed
    is_shared: bool  # it holds only until the next gate is hit


def plan_registers(runtime: Runtime, codes: Sequence[WatchedCode], registers: int) -> Plan:
    """Where not all can be served, the earlier ones are."""
    standing = [code.standing_watches() for code in codes]
    watches = [watch for each in standing for watch in each or ()]
    if all(standing) and len(watches) <= registers:
        for code in codes:
            code.follow([], [])
        return Plan(watches, set(), is_shared=False)

    frames, ways = {}, {}
    for code, own in zip(codes, standing):
        is_single = own is not None and len(own) == 1
        frames[code] = [] if is_single else find_positions(runtime, code.bytecode.code)
        ways[code] = [own] if own and is_single else code.ways_to_watch(frames[code])
    chosen = {code: ways[code][0] for code in codes}
    unserved = set()

    def is_over() -> bool:
        return sum(map(len, chosen.values())) > registers

    for code in reversed(codes):
        if is_over():
            chosen[code] = min(ways[code], key=len)
    for most in (1, 0):
        for code in reversed(codes):
            if is_over() and len(chosen[code]) > most:
                chosen[code] = [code.gate] * most
                unserved.add(code.bytecode.code)
    for code in codes:
        code.follow(frames[code], chosen[code])
    return Plan([watch for each in chosen.values() for watch in each], unserved, is_shared=True)
