"""Words for the runtime as a whole."""

from __future__ import annotations

from pyunwind.model import RuntimeInfo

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
