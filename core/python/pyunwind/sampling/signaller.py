"""Asks a local process to stop, where there is no direct reader to do it."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import threading
import time
from typing import Iterator

from pyunwind.system import procfs

_LOOK_SECONDS = 0.0002
_RESUME_SECONDS = 0.25  # the longest wait for the debugger to let the target go
_MAX_MAKE_UP_SECONDS = 0.01


def send_stop(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGSTOP)


class Signaller:
    def __init__(self, pid: int, rate: float) -> None:
        self._pid = pid
        self._make_up = min(1 / rate, _MAX_MAKE_UP_SECONDS)
        self._tgkill = getattr(ctypes.CDLL(None), "tgkill", None)
        self._has_asked = False
        self._stopped = threading.Event()

    @contextlib.contextmanager
    def resumed(self) -> Iterator[None]:
        self._has_asked = False
        self._stopped.clear()
        try:
            yield
        finally:
            self._stopped.set()

    def request_stop(self) -> None:
        if self._has_asked and procfs.is_held(self._pid):
            return  # the debugger is slow to report it, and a second signal would be left over
        self._let_it_run()
        if self._stopped.is_set():
            return
        # GDB announces each stop that lands in another thread than the last. So the main thread
        # is asked first, and the process only if no stop follows: that thread may have exited.
        if self._tgkill and not self._has_asked:
            self._tgkill(self._pid, self._pid, int(signal.SIGSTOP))
        else:
            send_stop(self._pid)
        self._has_asked = True

    def _let_it_run(self) -> None:
        """A debugger can take longer than a tick to resume. The target would then never advance."""
        if not procfs.is_held(self._pid):
            return
        deadline = time.monotonic() + _RESUME_SECONDS
        while procfs.is_held(self._pid) and time.monotonic() < deadline:
            if self._stopped.wait(_LOOK_SECONDS):
                return
        self._stopped.wait(self._make_up)
