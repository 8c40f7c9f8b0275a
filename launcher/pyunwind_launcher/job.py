"""What the launcher and the driver in the debugger tell each other."""

from __future__ import annotations

import ctypes
import enum
import json
import os
from typing import Any, Callable, NamedTuple

JOB_VARIABLE = "PYUNWIND_JOB"
TREE_VARIABLE = "PYUNWIND_TREE"
_MFD_CLOEXEC = 1
_ABANDONED_OFFSET, _STANDBY_OFFSET = 2, 3  # after the Stage and the exit status


def memory_file(name: str) -> int:
    """It needs no room on a disk. Pythons built for an old glibc lack `os.memfd_create`."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), _MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def path_of(descriptor: int) -> str:
    """A name that needs no quoting, in any process that has inherited the descriptor."""
    return f"/proc/self/fd/{descriptor}"


class Stage(enum.IntEnum):
    """How far the driver has come."""

    UNSTARTED = 0
    STARTED = 1
    RELEASED = 2  # the process is free again
    FINISHED = 3


class Job(NamedTuple):
    words: list[str]  # the launcher's arguments, which the driver parses again
    executable: str | None
    was_stopped: bool
    # The rest are descriptors.
    core: int | None
    folder: int
    stdout: int
    stderr: int
    requests: int  # a byte asks the driver to end, and so does the launcher's death
    progress: int  # holds what the `report` methods write

    def descriptors(self) -> list[int]:
        given = (self.core, self.folder, self.stdout, self.stderr, self.requests, self.progress)
        return [each for each in given if each is not None]

    def report(self, stage: Stage, status: int = 0) -> None:
        os.pwrite(self.progress, bytes([stage, status]), 0)

    def reported(self) -> tuple[Stage, int]:
        stage, status = os.pread(self.progress, 2, 0) or bytes(2)
        return Stage(stage), status

    def report_standby(self, pid: int) -> None:
        os.pwrite(self.progress, pid.to_bytes(4, "little"), _STANDBY_OFFSET)

    def standby(self) -> int:
        """Its pid, or 0."""
        return int.from_bytes(os.pread(self.progress, 4, _STANDBY_OFFSET), "little")

    def report_abandoned(self) -> None:
        """The debugger could not detach, so the process is free only once the debugger has gone."""
        os.pwrite(self.progress, b"\1", _ABANDONED_OFFSET)

    def is_abandoned(self) -> bool:
        return any(os.pread(self.progress, 1, _ABANDONED_OFFSET))

    def encode(self) -> str:
        # Names travel as bytes, since the two Pythons may decode them differently.
        return json.dumps(self._with_names(lambda name: os.fsencode(name).hex()))

    @staticmethod
    def decode(text: str) -> Job:
        return Job(*json.loads(text))._with_names(lambda name: os.fsdecode(bytes.fromhex(name)))

    def _with_names(self, convert: Callable[[str], Any]) -> Job:
        executable = self.executable and convert(self.executable)
        return self._replace(words=list(map(convert, self.words)), executable=executable)
