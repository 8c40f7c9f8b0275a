"""Finds the cycles among waiters, each of which waits for at most one other."""

from __future__ import annotations

from typing import Hashable, Iterable, Mapping, TypeVar

Waiter = TypeVar("Waiter", bound=Hashable)


def find_cycles(blockers: Mapping[Waiter, Waiter], starts: Iterable[Waiter]) -> list[list[Waiter]]:
    """Those that the starts lead to. In each, a waiter is followed by the one that it waits for."""
    cycles = []
    seen: set[Waiter] = set()
    for waiter in starts:
        path = []
        while waiter in blockers and waiter not in seen:
            seen.add(waiter)
            path.append(waiter)
            waiter = blockers[waiter]
        if waiter in path:
            cycles.append(path[path.index(waiter) :])
    return cycles
