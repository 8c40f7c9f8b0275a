"""The futex calls of a local process's threads, as Linux shows them."""

from __future__ import annotations

import functools
import os
from typing import Sequence

from pyunwind.machine import NO_FUTEX_CALL, FutexCall

# futex, and restart_syscall, which takes the place of an interrupted call that has a timeout.
_NUMBERS = {"x86_64": (b"202", b"219"), "aarch64": (b"98", b"128")}.get(os.uname().machine)
RUNNING = FutexCall(0, 1, 0, 0)  # like NO_FUTEX_CALL, but it may be in one at any moment


def _read(folder: int, futex: bytes, restart: bytes, tid: int) -> FutexCall | None:
    try:
        file = os.open(f"{tid}/syscall", os.O_RDONLY, dir_fd=folder)
        try:
            words = os.read(file, 256).split(b" ", 5)
        finally:
            os.close(file)
        if words[0] != futex and words[0] != restart:
            return NO_FUTEX_CALL if len(words) > 1 else RUNNING
        timeout = int(words[4], 16) or words[0] == restart
        return FutexCall(int(words[1], 16), int(words[2], 16), int(words[3], 16), timeout)
    except (OSError, ValueError, IndexError):
        return None if os.access(str(tid), os.F_OK, dir_fd=folder) else NO_FUTEX_CALL


def read_futex_calls(pid: int, tids: Sequence[int]) -> list[FutexCall | None]:
    """None where the file cannot be read. A thread that has exited is in no call."""
    if not (tids and _NUMBERS):
        return [None] * len(tids)
    try:
        folder = os.open(f"/proc/{pid}/task", os.O_RDONLY)
    except OSError:
        return [None] * len(tids)
    try:
        return list(map(functools.partial(_read, folder, *_NUMBERS), tids))
    finally:
        os.close(folder)
