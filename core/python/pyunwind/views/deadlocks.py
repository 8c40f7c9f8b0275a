"""The sentence that tells of a deadlock, among threads or among tasks."""

from __future__ import annotations

from typing import Sequence

from pyunwind.text import Style

_LEAD = "Deadlock: "


def deadlock_lines(first: str, waits: Sequence[str], style: Style) -> list[str]:
    """Each wait, such as `app.LOCK, held by "b"`, ends with the waiter of the next."""
    subjects = [_LEAD + first, *[" " * len(_LEAD) + "which"] * (len(waits) - 1)]
    ends = [*[","] * (len(waits) - 1), "."]
    return [
        style.problem(f"{subject} waits for {wait}{end}")
        for subject, wait, end in zip(subjects, waits, ends)
    ]
