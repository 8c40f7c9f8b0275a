"""One sampling run: the debugger resumes the target, and the library paces and reads it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .native.profile import Profile


@dataclass(frozen=True)
class Plan:
    ticks: int | None
    seconds: float | None
    rate: float
    blocking: bool


@dataclass(frozen=True)
class Outcome:
    profile: Profile
    ticks: int
    samples: int
    empty: int
    rejected: dict[str, int]
    stops: int
    seconds: float
    paused_seconds: float
    ended_by: str
    detail: str | None  # such as "breakpoint 1 in main", "SIGSEGV" or "status 3"
