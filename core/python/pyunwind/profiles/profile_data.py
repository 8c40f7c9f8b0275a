"""A profile, whether it was sampled or read from a file."""

from __future__ import annotations

from typing import Iterator, Mapping, NamedTuple, Protocol

from pyunwind.model import Location

NO_PARENT = 0xFFFFFFFF  # PYU_NONE


class ProfileThread(NamedTuple):
    tid: int
    interpreter: int
    name: str | None
    is_main: bool
    pthread: int = 0
    pid: int = 0  # only in a profile of several processes


class ThreadUse(NamedTuple):
    running: float  # seconds on a processor
    ready: float  # seconds in the queue for one
    is_whole: bool = True  # false if it exited, so that the figures end early


class CpuUse(NamedTuple):
    """What the kernel counted during a run. No file format keeps it."""

    seconds: float  # for which the target was free to run
    stops: int
    threads: Mapping[int, ThreadUse]  # by tid
    process: float | None = None  # seconds that all its threads were running or ready


class Timeline(Protocol):
    def runs(self, thread: int) -> Iterator[tuple[int, int, int, int]]:
        """Node, samples, and the first and last time of each run of equal samples, in order.

        Times are nanoseconds from the start of the profile, less those for which ticks held
        the target.
        """


class Profile(NamedTuple):
    """Stacks form a tree. A stack is named by its innermost node; parents precede children."""

    locations: list[Location]
    nodes: list[tuple[int, int]]  # parent or NO_PARENT, location
    threads: list[ProfileThread]
    counts: list[tuple[int, int, int]]  # thread, node, samples
    interval: float | None = None  # the seconds that a tick stands for
    python_version: str | None = None
    mode: str | None = None
    timeline: Timeline | None = None
    warnings: tuple[str, ...] = ()  # what it lacks, as sentences without their final stop
    cpu_use: CpuUse | None = None

    def stack(self, node: int) -> Iterator[int]:
        """The locations of a stack, innermost first."""
        while node != NO_PARENT:
            node, location = self.nodes[node]
            yield location
