"""Pairs Python's thread states with the debugger's threads."""

from __future__ import annotations

import bisect
from typing import Protocol, Sequence

from pyunwind.debugger import Target
from pyunwind.machine import OsThread

# The TLS register holds the pthread_t on x86-64, and points just past that struct on aarch64.
# Threads lie at least a stack apart, so one rule serves both.
_MAX_PTHREAD_SIZE = 4096


class StoredIds(Protocol):
    """What the target remembers of a thread."""

    @property
    def tid(self) -> int: ...
    @property
    def pthread(self) -> int: ...
    @property
    def is_main(self) -> bool: ...


def pair_threads(
    states: Sequence[StoredIds],
    threads: Sequence[OsThread],
    target: Target,
    pointers: dict[OsThread, int | None] | None = None,
) -> list[OsThread | None]:
    """For each state, oldest first, its thread; None where that cannot be told.

    Stored ids are wrong in a PID namespace, stale after a fork, and 0 in a thread being born.
    Then the thread pointers tell. `pointers` keeps those for other calls at the same stop.
    """
    by_tid = {thread.tid: thread for thread in threads}
    main_tids = {state.tid for state in states if state.is_main}
    same_namespace = main_tids == {target.kind.pid}
    if same_namespace and all(state.tid in by_tid for state in states):
        return [by_tid[state.tid] for state in states]

    pointers = {} if pointers is None else pointers
    for unknown in (thread for thread in threads if states and pointers.get(thread) is None):
        pointers[unknown] = target.thread_pointer(unknown)
    paired = _pair_by_pointer(states, {pointers.get(thread): thread for thread in threads})
    # A state can outlive its thread, and a new thread then takes over the pthread_t. So each
    # thread keeps only the states with its own id: the debugger's if that fits, else the newest.
    claims = [(state, thread) for state, thread in zip(states, paired) if thread and state.tid]
    own_tid = {thread: state.tid for state, thread in claims}
    if same_namespace and any(state.is_main and state.tid == t.tid for state, t in claims):
        own_tid = {thread: thread.tid for thread in own_tid}
    return [
        thread if thread and (not state.tid or state.tid == own_tid[thread]) else None
        for state, thread in zip(states, paired)
    ]


def _pair_by_pointer(
    states: Sequence[StoredIds], by_pointer: dict[int | None, OsThread]
) -> list[OsThread | None]:
    pointers = sorted(pointer for pointer in by_pointer if pointer)

    def nearest(pthread: int) -> OsThread | None:
        index = bisect.bisect_left(pointers, pthread)
        if pthread and index < len(pointers) and pointers[index] - pthread <= _MAX_PTHREAD_SIZE:
            return by_pointer[pointers[index]]
        return None

    return [nearest(state.pthread) for state in states]
