"""Starts the PROGRAM of `pyunwind sample -- PROGRAM`, and passes signals on to it.

A forked keeper is the program's parent. A tracer that is also the parent would take the exit status
as one of its own events. The keeper adopts the program's orphans too, so they stay our descendants,
which is all that Yama lets us read.
"""

from __future__ import annotations

import contextlib
import ctypes
import errno
import os
import select
import signal
import struct
import subprocess
from typing import NoReturn

from pyunwind.errors import CommandError, reason_of
from pyunwind_launcher.console import events

_PR_SET_CHILD_SUBREAPER = 36
_REPORT = struct.Struct("i")  # the pid or minus an errno, and later the wait status
_PASSED_ON = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2")
# By these the launcher tells the keeper which signal it got.
_RELAYS = {signal.Signals[name]: signal.SIGRTMIN + signal.Signals[name] for name in _PASSED_ON}


class NotStarted(CommandError):
    def __init__(self, name: str, number: int) -> None:
        reason = reason_of(OSError(number, os.strerror(number)))
        super().__init__(
            f"Cannot run {name!r}: {reason}.\nGive the interpreter too, as in `-- python3 job.py`."
        )
        self.status = 127 if number == errno.ENOENT else 126  # as in a shell


def _original_environment() -> dict[bytes, bytes]:
    """In the C locale, Python has added LC_CTYPE to its own."""
    with open("/proc/self/environ", "rb") as file:
        pairs = (entry.partition(b"=") for entry in file.read().split(b"\0"))
    return {name: value for name, _, value in pairs if name}


def _pass_on(pid: int, number: int) -> None:
    """One that reached the keeper too went to the whole group, as Ctrl-C does.

    That is no proof for SIGTERM, which people send to processes by name.
    """
    is_for_group = signal.sigtimedwait([number], 0) and number != signal.SIGTERM
    if not (is_for_group and os.getpgid(pid) == os.getpgrp()):
        with contextlib.suppress(PermissionError):
            os.kill(pid, number)


def _keep(words: list[str], mask: set[int], reports: int) -> None:
    """Every signal is blocked."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    try:
        program = subprocess.Popen(
            words,
            env=_original_environment(),
            close_fds=False,
            preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_SETMASK, mask),
        )
    except OSError as error:
        os.write(reports, _REPORT.pack(-(error.errno or errno.EINVAL)))
        return
    os.write(reports, _REPORT.pack(program.pid))
    while True:
        number = signal.sigwait([signal.SIGCHLD, *_RELAYS.values()])
        if number != signal.SIGCHLD:
            _pass_on(program.pid, number - signal.SIGRTMIN)
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == program.pid:
                os.write(reports, _REPORT.pack(ended[1]))
                return


def _become_keeper(words: list[str], mask: set[int], reports: int) -> NoReturn:
    try:
        _keep(words, mask, reports)
    finally:
        os._exit(0)


class Program:
    """Make it before any thread. It runs on if the launcher dies."""

    def __init__(self, words: list[str]) -> None:
        self._reports, pipe = os.pipe()
        self._status: int | None = None
        self._has_ended = False
        mask = {
            int(each) for each in signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        }
        try:
            self.keeper = os.fork()
            if not self.keeper:
                _become_keeper(words, mask, pipe)
            os.close(pipe)
            self.pid = self._report() or -errno.ECHILD
            if self.pid < 0:
                raise NotStarted(words[0], -self.pid)
            # One that is ignored, as under nohup, stays so.
            wanted = [each for each in _RELAYS if signal.getsignal(each) != signal.SIG_IGN]
            self._handlers = {each: signal.signal(each, self._relay) for each in wanted}
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _report(self) -> int | None:
        data = os.read(self._reports, _REPORT.size)
        return _REPORT.unpack(data)[0] if data else None

    def _relay(self, number: int, _frame: object) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(self.keeper, _RELAYS[signal.Signals(number)])

    def has_ended(self) -> bool:
        if not self._has_ended and events(self._reports, select.POLLIN):
            self.wait()
        return self._has_ended

    def wait(self) -> int | None:
        """The wait status, or None if the keeper was killed. Signals are then ours again."""
        if not self._has_ended:
            self._status, self._has_ended = self._report(), True
            for number, handler in self._handlers.items():
                signal.signal(number, handler)
        return self._status
