"""Wording that several commands share."""

from __future__ import annotations

from typing import Sequence

from pyunwind.model import ExceptionState, RuntimeInfo
from pyunwind.text import Style

_MOST_PIDS = 8
PHASES = {
    "not-started": "not started yet",
    "starting": "starting up",
    "running": "running",
    "finalizing": "shutting down",
    "finalized": "shut down",
}


def runtime_title(info: RuntimeInfo) -> str:
    title = f"CPython {info.version or '(version unknown)'}"
    return f"{title} free-threaded" if info.free_threaded else title


def exception_note(exception: ExceptionState) -> str:
    if exception.state == "unreadable":
        return "its exception state cannot be read"
    verb = "raises" if exception.state == "raised" else "handles"
    return f"{verb} {exception.type}" + (f": {exception.message}" if exception.message else "")


def warning_lines(style: Style, *warnings: str | None) -> list[str]:
    return [style.problem(f"Warning: {warning}.") for warning in warnings if warning]


def name_processes(pids: Sequence[int]) -> str:
    more = f" and {len(pids) - _MOST_PIDS:,} more" if len(pids) > _MOST_PIDS else ""
    listed = ", ".join(map(str, pids[:_MOST_PIDS]))
    return f"{'process' if len(pids) == 1 else 'processes'} {listed}{more}"
