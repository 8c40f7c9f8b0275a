"""Runs a command in a child process, so that a profile outlives a killed launcher."""

from __future__ import annotations

import os
import signal
from typing import Callable

from pyunwind_launcher.console import complain
from pyunwind_launcher.exit_status import Exit, ExitCode
from pyunwind_launcher.interruptions import Interruptions

_Work = Callable[[Callable[[], bool]], Exit]


def _serve(work: _Work, launcher: int, mask: set[int]) -> None:
    result = Exit(ExitCode.INTERRUPTED)
    try:
        os.setpgid(0, 0)  # out of reach of Ctrl-Z, and of a signal to the whole group
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        result = work(lambda: os.getppid() != launcher)
        complain(result.message)
    finally:
        os._exit(result.code)


def run_in_worker(work: _Work, interruptions: Interruptions) -> Exit:
    """The work's argument tells whether the launcher has gone. Its signals are passed on."""
    launcher, awaited = os.getpid(), {*interruptions.signals, signal.SIGCHLD}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if it were ignored, the status would be lost
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    try:
        worker = os.fork()
        if not worker:
            _serve(work, launcher, set(mask))
        while not (ended := os.waitpid(worker, os.WNOHANG))[0]:
            number = signal.sigwait(awaited)
            if number != signal.SIGCHLD and interruptions.note(number):
                os.kill(worker, number)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    if os.WIFSIGNALED(ended[1]):
        return Exit(
            ExitCode.FAILURE,
            f"The sampling process ended before the command did (signal {os.WTERMSIG(ended[1])}).\n"
            "The target is unharmed. Try again.",
        )
    return Exit(os.WEXITSTATUS(ended[1]))
