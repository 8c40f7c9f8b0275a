"""Ctrl-C in LLDB, whose own handler only sets a flag. Off the main thread, nothing changes."""

from __future__ import annotations

import contextlib
import ctypes
import signal
import threading
import traceback
from types import FrameType
from typing import Callable, Iterator, NewType

# A struct sigaction. Python can neither see nor put back a handler that C code installed.
Action = NewType("Action", bytes)

_sigaction = ctypes.CDLL(None).sigaction
_SIGINT = int(signal.SIGINT)
_handlers: list[object] = []  # of the commands in progress
_changing = threading.RLock()


def action_of(number: int) -> Action:
    action = ctypes.create_string_buffer(512)  # room for any
    _sigaction(int(number), None, action)
    return Action(action.raw)


def set_action(number: int, action: Action) -> None:
    _sigaction(int(number), action, None)


def is_ignored(number: int) -> bool:
    return ctypes.c_size_t.from_buffer_copy(action_of(number)).value == signal.SIG_IGN


def is_in_command() -> bool:
    return bool(_handlers)


@contextlib.contextmanager
def between_commands() -> Iterator[bool]:
    """Yields whether no command of ours has Ctrl-C. None takes it meanwhile."""
    with _changing:
        yield not _handlers


@contextlib.contextmanager
def _handled_by(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # as under an IDE
        yield
        return
    with _changing:
        native = action_of(_SIGINT)
        before = signal.getsignal(_SIGINT) or signal.default_int_handler
        _handlers.append(handler)
    try:
        with contextlib.suppress(ValueError):  # Python may have been started on another thread
            signal.signal(_SIGINT, handler)
            signal.siginterrupt(_SIGINT, False)
        yield
    finally:
        try:
            with contextlib.suppress(ValueError):
                signal.signal(_SIGINT, before)
        finally:
            set_action(_SIGINT, native)
            _handlers.pop()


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
