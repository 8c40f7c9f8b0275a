"""What a debugger leaves in a process when it ends without a detach."""

from __future__ import annotations

import contextlib
import os
import signal
import time

from pyunwind.system import procfs

_LOOK_SECONDS = 0.05
_PATIENCE_SECONDS = 5.0


def breakpoint_warning(pid: int) -> str:
    """One line, or nothing if the process has gone."""
    if procfs.live_thread(pid) is None:
        return ""
    return (
        f"The debugger's breakpoints may still be in process {pid}, which would then die of SIGTRAP"
        " when it next loads a library or imports an extension. Restart it when you can."
    )


def undo_stop(pid: int) -> None:
    """The debugger may have left its SIGSTOP behind."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while procfs.tracer(pid) and time.monotonic() < deadline:  # lldb-server outlasts LLDB
        time.sleep(_LOOK_SECONDS)
    with contextlib.suppress(OSError):
        os.kill(pid, signal.SIGCONT)
