"""How a run of the launcher ends."""

from __future__ import annotations

import enum
import signal
from typing import NamedTuple


class ExitCode(enum.IntEnum):
    SUCCESS = 0
    FAILURE = 1
    USAGE = 2
    INCOMPLETE = 3
    CRASHED = 4
    INTERRUPTED = 128 + signal.SIGINT
    PIPE_CLOSED = 128 + signal.SIGPIPE


class Exit(NamedTuple):
    code: int
    message: str = ""  # for standard error
