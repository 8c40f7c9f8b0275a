"""What a run over several processes, or over a program from its start, made of each."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from pyunwind.model import RuntimeInfo
from pyunwind.profiles.combining import Part, combine
from pyunwind.profiles.profile_data import Profile
from pyunwind.sampling.run import Outcome

TOO_BRIEF = "It ended before it could be sampled."


class Stretch(NamedTuple):
    """One sampling run of one process. An exec or a stop signal ends it, and another follows."""

    info: RuntimeInfo
    outcome: Outcome
    start: float  # on the monotonic clock


@dataclass
class ProcessRun:
    pid: int
    command: str = ""
    stretches: list[Stretch] = field(default_factory=list)
    problem: str | None = None  # why some or all of it was not sampled


class TreeRun(NamedTuple):
    processes: list[ProcessRun]
    seconds: float
    ended_by: str
    detail: str | None = None

    def stretches(self) -> list[Stretch]:
        return [stretch for process in self.processes for stretch in process.stretches]

    def has_gaps(self) -> bool:
        """A process that lived for a moment only is no gap: no sampler sees all of those."""
        return any(each.problem not in (None, TOO_BRIEF) for each in self.processes)

    def profile(self) -> Profile:
        return combine(
            [
                Part(process.pid, stretch.outcome.profile, stretch.start)
                for process in self.processes
                for stretch in process.stretches
            ]
        )
