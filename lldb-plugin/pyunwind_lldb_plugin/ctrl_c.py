"""Ctrl-C in LLDB, whose own handler only sets a flag. Off the main thread, nothing changes."""

from __future__ import annotations

import contextlib
import ctypes
import signal
import traceback
from types import FrameType
from typing import Callable, Iterator

_sigaction = ctypes.CDLL(None).sigaction
_SIGINT = int(signal.SIGINT)


@contextlib.contextmanager
def _handled_by(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    # Python can neither see nor put back a handler that C code installed.
    native = ctypes.create_string_buffer(512)  # room for any struct sigaction
    _sigaction(_SIGINT, None, native)
    before = signal.getsignal(_SIGINT) or signal.default_int_handler
    try:
        with contextlib.suppress(ValueError):  # off the main thread, as under an IDE
            signal.signal(_SIGINT, handler)
            signal.siginterrupt(_SIGINT, False)
        yield
    finally:
        try:
            with contextlib.suppress(ValueError):
                signal.signal(_SIGINT, before)
        finally:
            _sigaction(_SIGINT, native, None)


@contextlib.contextmanager
def noted() -> Iterator[list[int]]:
    """Yields a list that grows with each Ctrl-C, which has no other effect.

    While a process that LLDB launched runs, LLDB's handler tells only the reader of its input.
    """
    presses: list[int] = []
    with _handled_by(lambda number, _frame: presses.append(number)):
        yield presses


def run_interruptibly(work: Callable[[], None]) -> None:
    """Ctrl-C raises KeyboardInterrupt anywhere in `work`, as it does in GDB."""

    def exposed() -> None:
        work()

    def interrupt(_number: int, frame: FrameType | None) -> None:
        # To raise anywhere else could leave LLDB without its own handler.
        if any(each.f_code is exposed.__code__ for each, _ in traceback.walk_stack(frame)):
            raise KeyboardInterrupt

    with _handled_by(interrupt):
        exposed()
