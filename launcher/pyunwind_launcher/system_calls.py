"""The system call that each thread was in at one moment, which tells who waits for the GIL."""

from __future__ import annotations

import contextlib
import os
import time

_MOST_HELD_SECONDS = 0.0002
_TIMEOUT_ARGUMENT = 3  # of futex


def _read(pid: int, tid: int) -> tuple[int, ...]:
    """The arguments; none if the thread is running."""
    with contextlib.suppress(OSError, ValueError):
        file = os.open(f"/proc/{pid}/task/{tid}/syscall", os.O_RDONLY)
        try:
            return tuple(int(word, 16) for word in os.read(file, 256).split()[1:-2])
        finally:
            os.close(file)
    return ()


class SystemCalls:
    """Make it just before the process is held. To ask every thread then would prolong that."""

    def __init__(self, pid: int, tids: list[int]) -> None:
        self._pid = pid
        # A thread that is alone waits for no one.
        self._arguments = {tid: _read(pid, tid) for tid in tids if len(tids) > 1}
        # A wait for the GIL has a timeout. The threads that were running come first.
        restless = [tid for tid, a in self._arguments.items() if not a or a[_TIMEOUT_ARGUMENT]]
        self._restless = sorted(restless, key=lambda tid: bool(self._arguments[tid]))

    def look_again(self) -> None:
        deadline = time.monotonic() + _MOST_HELD_SECONDS
        for tid in self._restless:
            self._arguments[tid] = _read(self._pid, tid)
            if time.monotonic() > deadline:
                break

    def arguments_of(self, tid: int) -> tuple[int, ...]:
        return self._arguments.get(tid, ())[:2]
