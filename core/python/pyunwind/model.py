"""What the commands show: plain values, copied out of the library."""

from __future__ import annotations

from typing import NamedTuple, Sequence


class RuntimeInfo(NamedTuple):
    address: int
    version: str | None  # an interpreter that is not running may hide it
    free_threaded: bool
    phase: str  # "not-started", "starting", "running", "finalizing" or "finalized"
    found_by: str
    layout_source: str
    checks: str
    features: str
    warning: str | None


class Location(NamedTuple):
    function: str
    file: str
    line: int | None
    kind: str = "python"


class ThreadState(NamedTuple):
    """One thread's stack in one interpreter."""

    tid: int  # as the target stored it, which may not be the debugger's
    pthread: int
    interpreter: int
    name: str | None
    is_main: bool
    gil: str | None
    checked_by: str
    problem: str | None  # None for a complete stack
    frames: Sequence[int]  # indexes into Snapshot.locations, innermost first


class Snapshot(NamedTuple):
    threads: list[ThreadState]
    locations: list[Location]
    problem: str | None  # why threads may be missing
