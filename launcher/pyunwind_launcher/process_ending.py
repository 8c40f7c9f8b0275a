"""Learns what has become of a process, without being its parent or its tracer."""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import os
import signal
import struct

from pyunwind.debugger import Stop
from pyunwind.system import procfs
from pyunwind_launcher.stopper import Stopper

_SYS_PIDFD_OPEN = 434
_PIDFD_GET_INFO, _PIDFD_INFO_EXIT = 0xC040FF0B, 8
_PIDFD_INFO = struct.Struct("Q52xi")  # the mask, and the wait status
_STOPS = (signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)


def _exit(status: int | None) -> Stop:
    if status is None:
        return Stop(reason="exit")
    if os.WIFSIGNALED(status):
        return Stop(reason="exit", detail=f"signal {os.WTERMSIG(status)}")
    return Stop(reason="exit", detail=f"status {os.WEXITSTATUS(status)}")


class ProcessEnding:
    def __init__(self, pid: int, stopper: Stopper) -> None:
        self._pid = pid
        self._stopper = stopper
        self._started = procfs.start_time(pid)
        # It becomes readable at the exit. -1 before Linux 5.3.
        self.descriptor: int = ctypes.CDLL(None).syscall(_SYS_PIDFD_OPEN, pid, 0)

    def close(self) -> None:
        if self.descriptor >= 0:
            os.close(self.descriptor)

    def look(self) -> Stop | None:
        """None while it runs."""
        has_ended = self._stopper.has_ended()
        status = procfs.live_status(self._pid)
        if has_ended and "VmSize" in status and self._is_same_process():
            return Stop(reason="exec")
        if has_ended or status.get("CoreDumping") == "1":
            return _exit(self._wait_status())
        if status.get("State", "").startswith("T"):
            number = procfs.exit_code(self._pid)  # which a wait by the parent clears
            names = (each.name for each in _STOPS if each == number)
            return Stop(reason="signal", detail=next(names, "one that stopped the process"))
        return None

    def _is_same_process(self) -> bool:
        return procfs.start_time(self._pid) == self._started

    def _wait_status(self) -> int | None:
        """/proc has it until the parent reaps the process. From Linux 6.15 the pidfd then does."""
        status = procfs.exit_code(self._pid)
        if status is not None and "Pid" in procfs.status(self._pid) and self._is_same_process():
            return status
        with contextlib.suppress(OSError, ValueError):
            request = _PIDFD_INFO.pack(_PIDFD_INFO_EXIT, 0)
            mask, code = _PIDFD_INFO.unpack(fcntl.ioctl(self.descriptor, _PIDFD_GET_INFO, request))
            return int(code) if mask & _PIDFD_INFO_EXIT else None
        return None
