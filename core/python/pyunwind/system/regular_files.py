"""Opens a file whose name is not trusted. To open or read some kinds blocks, or has effects."""

from __future__ import annotations

import os
import stat
from typing import BinaryIO

_SPECIAL_FILES = {stat.S_IFDIR: "a folder", stat.S_IFIFO: "a FIFO", stat.S_IFSOCK: "a socket"}
_DESCRIPTORS = "/proc/self/fd"
_READING = os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY


def open_regular(path: str) -> BinaryIO:
    """Raises OSError, or ValueError with the reason why it is no stored file with contents."""
    can_hold = hasattr(os, "O_PATH") and os.path.isdir(_DESCRIPTORS)
    if not can_hold:
        _check_kind(os.stat(path))
    # O_PATH holds a file without opening it, so a swap of its name cannot get past the checks.
    held = os.open(path, os.O_PATH if can_hold else _READING)
    try:
        _check_kind(os.fstat(held))
        _check_file_system(held)
        return open(os.open(f"{_DESCRIPTORS}/{held}", _READING) if can_hold else os.dup(held), "rb")
    finally:
        os.close(held)


def _check_kind(status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode):
        kind = _SPECIAL_FILES.get(stat.S_IFMT(status.st_mode), "a device")
        raise ValueError(f"it is {kind}, not a regular file")
    if not status.st_size:  # as most of the kernel's files claim to be, on any file system
        raise ValueError("it is empty")


def _check_file_system(descriptor: int) -> None:
    """A file of /sys or /proc passes for a regular one, but a read calls into a driver."""
    # Either sign alone would also refuse a sparse file, or one in a file system without a size.
    if not os.fstat(descriptor).st_blocks and not os.fstatvfs(descriptor).f_blocks:
        raise ValueError("it is an interface of the kernel, not a regular file")
