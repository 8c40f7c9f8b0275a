"""Takes the signals that would end LLDB with our traps still in the target.

SIGHUP and SIGTERM do so at once. So can Ctrl-C, if it comes while a hit is being judged: LLDB then
takes the process for stopped, and aborts as its signal handler tries to interrupt Python instead.
So each signal is passed on to LLDB only once the target is safe.

A handler in Python runs only when the main thread next runs Python. But each signal is written at
once to the wakeup descriptor, on which a thread of ours waits.
"""

from __future__ import annotations

import contextlib
import os
import signal
import threading
import time
from typing import Callable

from pyunwind_lldb_plugin import ctrl_c

_ENDINGS = (signal.SIGHUP, signal.SIGTERM)
_LEAVING_SECONDS = 20
_PRESS_SECONDS = 0.2


class SignalRelay:
    def __init__(self, interrupt: Callable[[], bool], leave: Callable[[], None]) -> None:
        """`interrupt` stops what is running, and says whether anything was."""
        self._interrupt, self._leave = interrupt, leave
        self._wakeup: int | None = None
        self._endings: dict[int, ctrl_c.Action] = {}
        self._lldb_action: ctrl_c.Action | None = None  # while Ctrl-C is ours

    def take_endings(self) -> None:
        """It does nothing off the main thread, as under an IDE."""
        if self._wakeup is not None or threading.current_thread() is not threading.main_thread():
            return
        reader, self._wakeup = os.pipe()
        os.set_blocking(self._wakeup, False)
        threading.Thread(target=self._relay, args=(reader,), daemon=True).start()
        signal.set_wakeup_fd(self._wakeup)
        with ctrl_c.between_commands():
            for number in _ENDINGS:
                if not ctrl_c.is_ignored(number):  # as under nohup
                    self._endings[number] = _take(number)

    def take_ctrl_c(self) -> None:
        """Until one comes while nothing runs."""
        self.take_endings()
        if self._wakeup is None or threading.current_thread() is not threading.main_thread():
            return
        with ctrl_c.between_commands() as is_free:
            if is_free and not self._lldb_action:
                self._lldb_action = _take(signal.SIGINT)

    def _relay(self, reader: int) -> None:
        while True:
            [number] = os.read(reader, 1)
            if number in self._endings:
                self._end(number)
            elif number == signal.SIGINT and self._lldb_action and not ctrl_c.is_in_command():
                self._pass_ctrl_c()

    def _pass_ctrl_c(self) -> None:
        if self._interrupt():
            return
        with ctrl_c.between_commands() as is_free:
            if is_free and self._lldb_action:
                ctrl_c.set_action(signal.SIGINT, self._lldb_action)
                self._lldb_action = None
                _press_ctrl_c()

    def _end(self, number: int) -> None:
        signal.alarm(_LEAVING_SECONDS)  # which ends an LLDB that is stuck
        while ctrl_c.is_in_command():  # a step or a profile, which keeps the process to itself
            _press_ctrl_c()
            time.sleep(_PRESS_SECONDS)
        with contextlib.suppress(Exception):
            self._leave()
        ctrl_c.set_action(number, self._endings[number])
        os.kill(os.getpid(), number)


def _press_ctrl_c() -> None:
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def _take(number: int) -> ctrl_c.Action:
    before = ctrl_c.action_of(number)
    signal.signal(number, lambda _number, _frame: None)
    signal.siginterrupt(number, False)
    return before
