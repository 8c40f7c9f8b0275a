"""A fork of the debugger that holds a finished profile, and carries on if the debugger dies.

To save the profile before the detach would keep the process stopped for as long as that takes.
"""

from __future__ import annotations

import contextlib
import os
import signal

from pyunwind_launcher.job import Job, Stage


class Standby:
    def __init__(self, job: Job) -> None:
        self._job = job
        self.has_taken_over = False  # and so must not call the debugger

    def start(self) -> None:
        """Returns at once in the debugger. In the fork, it returns only to take over."""
        try:
            lifeline, debuggers_end = os.pipe()
            pid = os.fork()
        except OSError:  # a debugger that lives needs no standby
            return
        if pid:
            self._job.report_standby(pid)
            os.close(lifeline)
            return
        os.close(debuggers_end)
        os.read(lifeline, 1)
        if self._job.reported()[0] == Stage.FINISHED:
            os._exit(0)
        self.has_taken_over = True

    def finish(self) -> None:
        """Ends the fork, from either side."""
        if self.has_taken_over:
            os._exit(0)
        if pid := self._job.standby():
            self._job.report_standby(0)
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
