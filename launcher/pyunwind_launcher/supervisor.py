"""Runs a debugger until it ends.

One that dies while it holds a process leaves breakpoints in it, or leaves it stopped. So it runs in
a session of its own, with the ending signals blocked. It is asked to end through a pipe, and is
killed only while that can do no harm.
"""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess

from pyunwind.errors import CommandError, reason_of
from pyunwind.system import procfs
from pyunwind_launcher import abandonment, debuggers
from pyunwind_launcher.console import complain
from pyunwind_launcher.interruptions import ENDING_SIGNALS, Interruptions
from pyunwind_launcher.job import Job, Stage, memory_file

_LOOK_SECONDS = 0.05
_GRACE_SECONDS = 0.5  # for the debugger to end by itself
_PATIENCE_SECONDS = 5.0
_LOG_TAIL_BYTES = 2000
# What GDB and LLDB print after the line that names the cause.
_NOISE = ("Error while executing Python", "python failed attempting to evaluate")


class Supervisor:
    def __init__(self, job: Job, pid: int | None, interruptions: Interruptions, pipe: int) -> None:
        """`pipe` is the other end of the job's `requests`."""
        self._job = job
        self._pid = pid
        self._interruptions = interruptions
        self._pipe = pipe

    def run(self, command_line: list[str], tree: str) -> str:
        """Returns the debugger's last words, which matter only if the driver did not finish."""
        log = memory_file("pyunwind-log")
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # ignored, it would hide how a child ended
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {*ENDING_SIGNALS, signal.SIGPIPE})
        try:
            debugger = self._start(command_line, tree, log)
            self._wait(debugger)
            is_abandoned = self._may_hold_process() or self._job.is_abandoned()
            if is_abandoned and self._pid and not self._job.was_stopped:
                abandonment.undo_stop(self._pid)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        if debugger.returncode < 0:
            return f"signal {-debugger.returncode}, {signal.strsignal(-debugger.returncode)}"
        return _last_line(log) or f"status {debugger.returncode}"

    def _start(self, command_line: list[str], tree: str, log: int) -> subprocess.Popen[bytes]:
        for descriptor in self._job.descriptors():
            os.set_inheritable(descriptor, True)
        try:
            return subprocess.Popen(
                command_line,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                close_fds=False,  # -o may name one of the shell's descriptors
                cwd="/",
                env=debuggers.environment(command_line[0], tree, self._job),
                start_new_session=True,
            )
        except OSError as error:
            raise CommandError(
                f"Cannot run {command_line[0]!r}: {reason_of(error)}.\n{debuggers.INSTALL}"
            ) from None

    def _may_hold_process(self) -> bool:
        return self._pid is not None and self._job.reported()[0] == Stage.STARTED

    def _has_standby(self) -> bool:
        pid = self._job.standby()
        return bool(pid and procfs.live_thread(pid))

    def _wait(self, debugger: subprocess.Popen[bytes]) -> None:
        asked, has_explained = self._interruptions, False
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD})
        while debugger.poll() is None or self._has_standby():
            taken = signal.sigtimedwait({*asked.signals, signal.SIGCHLD}, _LOOK_SECONDS)
            if taken and taken.si_signo != signal.SIGCHLD and asked.note(taken.si_signo):
                os.write(self._pipe, b"!")
            if asked.seconds_since_last() < _GRACE_SECONDS:
                continue
            is_repeated = len(asked.requests) > 1
            if not self._may_hold_process():
                # A driver that has yet to start will see the request before it attaches.
                is_saving = self._job.words[0] == "sample" and self._job.reported()[0]
                if is_repeated or not is_saving:
                    with contextlib.suppress(ProcessLookupError):
                        os.killpg(debugger.pid, signal.SIGKILL)  # its standby too
            elif is_repeated:
                raise CommandError(
                    f"The debugger will detach from process {self._pid} when it can."
                )
            elif not has_explained and asked.seconds_since_last() > _PATIENCE_SECONDS:
                has_explained = True
                complain(f"Waiting for the debugger to detach from process {self._pid} safely.")


def _last_line(log: int) -> str:
    start = max(0, os.fstat(log).st_size - _LOG_TAIL_BYTES)
    lines = os.pread(log, _LOG_TAIL_BYTES, start).decode(errors="replace").split("\n")
    lines = [line.strip(" .\0") for line in lines if not any(noise in line for noise in _NOISE)]
    return next(filter(None, reversed(lines)), "")
