"""The futex calls of a local process's threads, as Linux shows them."""

from __future__ import annotations

import os
from typing import Iterable

from pyunwind.machine import NO_FUTEX_CALL, FutexCall

# futex, and restart_syscall, which takes the place of an interrupted call that has a timeout.
_NUMBERS = {"x86_64": (b"202", b"219"), "aarch64": (b"98", b"128")}.get(os.uname().machine)
RUNNING = FutexCall(0, 1, 0, 0)  # like NO_FUTEX_CALL, but it may be in one at any moment


def _parse(text: bytes, futex: bytes, restart: bytes) -> FutexCall:
    words = text.split(b" ", 5)
    if words[0] != futex and words[0] != restart:
        return NO_FUTEX_CALL if len(words) > 1 else RUNNING
    timeout = int(words[4], 16) or words[0] == restart
    return FutexCall(int(words[1], 16), int(words[2], 16), int(words[3], 16), timeout)


def read_futex_calls(pid: int, tids: Iterable[int]) -> list[FutexCall | None]:
    """None where the file cannot be read. A thread that has exited is in no call."""
    calls: list[FutexCall | None] = []
    for tid in tids:
        try:
            file = os.open(f"/proc/{pid}/task/{tid}/syscall", os.O_RDONLY)
            try:
                calls.append(_NUMBERS and _parse(os.read(file, 256), *_NUMBERS))
            finally:
                os.close(file)
        except (OSError, ValueError, IndexError):
            calls.append(None if os.path.exists(f"/proc/{pid}/task/{tid}") else NO_FUTEX_CALL)
    return calls
