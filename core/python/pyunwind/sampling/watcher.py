"""`RunControl.supervise` for a target that only the main thread may resume."""

from __future__ import annotations

import signal
import threading
from typing import Callable

WATCH_SECONDS = 0.02


def _take_interrupt() -> bool:
    if signal.SIGINT not in signal.sigpending():
        return False
    signal.sigwait([signal.SIGINT])
    return True


def work_here(
    work: Callable[[], None], watch: Callable[[bool], None], must_end: Callable[[], bool]
) -> None:
    """Watches from another thread. Both GDB's API and ptrace are tied to this one."""
    done = threading.Event()

    def keep_watch() -> None:
        while not done.wait(WATCH_SECONDS):
            watch(_take_interrupt() or must_end())

    watcher = threading.Thread(target=keep_watch)
    # The watcher inherits this mask: GDB hangs if another thread takes its SIGCHLD.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        watcher.start()
        # If GDB saw Ctrl-C it would send SIGINT to the target, which may block it.
        signal.pthread_sigmask(signal.SIG_SETMASK, {*mask, signal.SIGINT})
        work()
    finally:
        done.set()
        if watcher.is_alive():
            watcher.join()
        _take_interrupt()
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
