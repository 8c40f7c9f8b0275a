"""What gives a local process's file names their meaning. It is kept after the process has gone."""

from __future__ import annotations

import contextlib
import os
import time
from typing import NamedTuple

from pyunwind.system import procfs

_CLOCK_BOOTTIME = 7  # a Python that was built with old headers lacks the name
_MAX_FORKS = 64


class Origin(NamedTuple):
    pid: int
    started: int | None  # in clock ticks; with the pid, it identifies the process
    folder: str  # its working directory, under its root
    loaded_after: float | None = None  # the time before which it had loaded no code
    shares_root: bool = True

    @classmethod
    def of(cls, pid: int) -> Origin:
        proc = _live_thread(pid)
        if proc is not None:
            with contextlib.suppress(OSError):
                root, folder = os.readlink(f"{proc}/root"), os.readlink(f"{proc}/cwd")
                folder = os.path.join("/", os.path.relpath(folder, root))  # as after a chroot
                is_ours = os.path.samefile(f"{proc}/root", "/")
                return cls(pid, procfs.start_time(pid), folder, _program_start(pid), is_ours)
        return cls(pid, None, "")

    def root(self) -> str | None:
        """None once its file system is out of reach."""
        is_alive = self.started and self.started == procfs.start_time(self.pid)  # ids are reused
        proc = _live_thread(self.pid) if is_alive else None
        if proc is not None:
            return f"{proc}/root"
        return "/" if self.shares_root else None


def _live_thread(pid: int) -> str | None:
    """Its folder in /proc. A main thread that has exited has no root."""
    if os.path.isdir(f"/proc/{pid}/root"):
        return f"/proc/{pid}"
    folders = (f"/proc/{pid}/task/{tid}" for tid in procfs.thread_ids(pid))
    return next((folder for folder in folders if os.path.isdir(f"{folder}/root")), None)


def _executable(pid: int) -> str | None:
    proc = _live_thread(pid)
    with contextlib.suppress(OSError):
        return proc and os.readlink(f"{proc}/exe")
    return None


def _program_start(pid: int) -> float | None:
    """A forked worker has code that its parent loaded. None if that parent has gone."""
    for _ in range(_MAX_FORKS):
        if not procfs.is_fork(pid):
            ticks = procfs.start_time(pid)
            if ticks is None:
                return None
            boot = time.time() - time.clock_gettime(_CLOCK_BOOTTIME)
            # The end of the tick, so that a file written just before the start counts as older.
            return boot + (ticks + 1) / os.sysconf("SC_CLK_TCK")
        parent = procfs.parent(pid)
        if _executable(parent) is None or _executable(parent) != _executable(pid):
            return None
        pid = parent
    return None
