"""What pyunwind knows of a process's latest stop, and LLDB does not."""

from __future__ import annotations

import contextlib
from typing import Iterator

import lldb

_declined: dict[tuple[int, int], set[int]] = {}
_first_ids: dict[tuple[int, int], int] = {}


def _key(process: lldb.SBProcess) -> tuple[int, int]:
    return process.GetUniqueID(), process.GetStopID(True)  # it counts the runs of expressions too


def note_declined(thread: lldb.SBThread) -> None:
    """The thread hit a trap that let it go on. LLDB shows that hit if another thread stops too."""
    key = _key(thread.GetProcess())
    if key not in _declined:
        _declined.clear()
    _declined.setdefault(key, set()).add(thread.GetThreadID())


def was_declined(thread: lldb.SBThread) -> bool:
    return thread.GetThreadID() in _declined.get(_key(thread.GetProcess()), ())


def stop_id(process: lldb.SBProcess) -> int:
    key = _key(process)
    return _first_ids.get(key, key[1])


@contextlib.contextmanager
def same_stop(process: lldb.SBProcess) -> Iterator[None]:
    """For resuming threads that stop again before they run anything."""
    first = stop_id(process)
    yield
    _first_ids.clear()
    _first_ids[_key(process)] = first
