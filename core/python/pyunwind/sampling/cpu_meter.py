"""Asks the kernel how much each thread ran during a run. A stack does not tell."""

from __future__ import annotations

import time

from pyunwind.profiles.profile_data import CpuUse, ThreadUse
from pyunwind.system import procfs

_FIRST_LOOK_SECONDS = 0.1


class CpuMeter:
    """Make it while the target is stopped."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._started = time.monotonic()
        self._next_look = _FIRST_LOOK_SECONDS
        self._process = procfs.cpu_seconds(pid)
        self._before = self._read()
        self._latest: dict[int, tuple[float, float]] = {}

    def _read(self) -> dict[int, tuple[float, float]]:
        tids = procfs.thread_ids(self._pid)
        return {tid: times for tid in tids if (times := procfs.thread_times(self._pid, tid))}

    def look(self) -> None:
        """A thread that exits takes its figures along. Ever rarer looks cost next to nothing."""
        elapsed = time.monotonic() - self._started
        if elapsed >= self._next_look:
            self._next_look = 2 * elapsed
            self._latest.update(self._read())

    def finish(self, seconds: float, stops: int, same_program: bool) -> CpuUse | None:
        if self._process is None or not self._before or seconds <= 0:
            return None
        last = self._read() if same_program else {}
        threads = {}
        for tid, (running, ready) in {**self._latest, **last}.items():
            old_running, old_ready = self._before.get(tid, (0, 0))
            if running >= old_running:  # or else a new thread has an old one's id
                threads[tid] = ThreadUse(running - old_running, ready - old_ready, tid in last)
        after = procfs.cpu_seconds(self._pid) if same_program else None
        process = None
        if after is not None:
            process = after - self._process + sum(use.ready for use in threads.values())
        return CpuUse(seconds, stops, threads, process)
