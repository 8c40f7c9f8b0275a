"""The launcher's part inside the debugger: holds the target only while the command reads it."""

from __future__ import annotations

import argparse
import contextlib
import os
import select
import signal
from typing import Any, Iterator, NamedTuple, Protocol

from pyunwind.commands.command import Command
from pyunwind.debugger import Debugger, Target, raise_if_interrupted
from pyunwind.errors import CommandError
from pyunwind.machine import CRASH_SIGNALS
from pyunwind.system import procfs
from pyunwind_launcher import abandonment, arguments, refusals, running
from pyunwind_launcher.console import ShellConsole, complain, events, has_no_reader
from pyunwind_launcher.exit_status import Exit, ExitCode
from pyunwind_launcher.interruptions import ENDING_SIGNALS
from pyunwind_launcher.job import JOB_VARIABLE, Job, Stage, path_of
from pyunwind_launcher.standby import Standby

# Only these two kinds end a sampling run. All other signals pass to the target unseen.
# A debugger undoes or swallows these, so they wait until it leaves.
STOPS = ("SIGSTOP", "SIGTSTP", "SIGTTIN", "SIGTTOU")
WITHHELD = (*STOPS, "SIGTRAP")
_DYING_SECONDS = 1.0


class Refused(Exception):
    """The debugger's own words on why it cannot open the target, or let go of it."""


class StopSignal(NamedTuple):
    tid: int
    number: int
    sender: int  # 0 if it has none


class Backend(Protocol):
    """What a debugger's shell module supplies."""

    def attach(self, pid: int, was_stopped: bool) -> None:
        """Also lets all signals but CRASH_SIGNALS and WITHHELD pass. Raises Refused."""

    def open_core(self, path: str, executable: str | None) -> None:
        """Raises Refused."""

    def target(self) -> Target: ...

    def stop_signals(self) -> list[StopSignal]:
        """Of the threads that are stopped for a signal."""

    def detach(self, stop: StopSignal | None) -> None:
        """Delivers the signals that threads are stopped for: of WITHHELD, only `stop`.

        That one is passed on and not sent again, since only the kernel knows whether a SIGCONT has
        cancelled it. Raises Refused.
        """


def _phrase(error: Exception) -> str:
    return " ".join(str(error).split()).rstrip(".")


def _redirect(stdout: int, stderr: int) -> None:
    os.dup2(stdout, 1)
    os.dup2(stderr, 2)


class _Driver(ShellConsole, Debugger):
    """The Debugger that the launcher gives a command.

    Descriptors 1 and 2 are the shell's while the command opens its files, for `-o /dev/stdout`.
    Then they lead to a log for good, since LLDB prints its notices whenever it likes.
    """

    def __init__(self, backend: Backend, job: Job, options: argparse.Namespace) -> None:
        self._backend = backend
        self._job = job
        self._options = options
        self._log = os.dup(2)
        _redirect(job.stdout, job.stderr)
        super().__init__(options, job.stdout, job.stderr)
        self._is_asked = False
        self._has_sampled = False  # after which only a new request ends the saving
        # A run that writes files is worth finishing even if no one reads its table.
        self._needs_reader = job.words[0] == "sample" and not options.outputs
        self._stop: StopSignal | None = None  # from outside
        self._is_lost = False  # the debugger takes a live process for dead
        self.standby = Standby(job)
        self.warning = ""  # of what went wrong as the debugger let go
        self.crash_signal: str | None = None  # that ended sampling

    def hush(self) -> None:
        _redirect(self._log, self._log)

    @contextlib.contextmanager
    def target(self) -> Iterator[Target]:
        self.hush()
        raise_if_interrupted(self)
        with contextlib.ExitStack() as cleanup:
            if self._job.core is None:
                self._attach()
                cleanup.callback(self._detach)
            else:
                self._open_core(self._job.core)
            raise_if_interrupted(self)
            yield self._backend.target()

    def _attach(self) -> None:
        try:
            self._backend.attach(self._options.pid, self._job.was_stopped)
        except Refused as refusal:
            raise CommandError(refusals.explain_refusal(self._options.pid, str(refusal))) from None

    def _open_core(self, descriptor: int) -> None:
        try:
            self._backend.open_core(path_of(descriptor), self._job.executable)
        except Refused as refusal:
            reason = _phrase(refusal).replace(path_of(descriptor), "it")
            raise CommandError(
                f"The debugger cannot open {self._options.core!r} ({reason}).\n"
                "Check that the core is complete, or try the other debugger with --debugger."
            ) from None

    def _detach(self) -> None:
        """Whatever goes wrong here, the command keeps what it has read."""
        pid = self._options.pid
        tracer = procfs.tracer(pid)
        server = tracer if procfs.parent(tracer) == os.getpid() else None
        if self._has_sampled:
            self.standby.start()
        if self.standby.has_taken_over:
            self._take_over(server)
            return
        if self._is_lost:
            self._abandon(f"The debugger lost process {pid}, which runs on.")
            return
        try:
            self._backend.detach(self._stop)
        except Exception as error:
            # GDB 13 fails after it has let go of every thread, if the main one has exited.
            if procfs.tracer(pid):
                self._abandon(f"The debugger could not detach ({_phrase(error)}).")
                return
        if self.crash_signal == "SIGTRAP":
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTRAP)
        self._job.report(Stage.RELEASED)

    def _take_over(self, server: int | None) -> None:
        self.warning = "The debugger died after the run. The profile is complete."
        if self._job.reported()[0] == Stage.RELEASED:
            return
        if server:  # which would wait for this fork to close the debugger's connection
            with contextlib.suppress(ProcessLookupError):
                os.kill(server, signal.SIGKILL)
        abandonment.undo_stop(self._options.pid)
        self._warn(self.warning)
        self._job.report(Stage.RELEASED)

    def _abandon(self, cause: str) -> None:
        self._job.report_abandoned()
        self._warn(cause)

    def _warn(self, cause: str) -> None:
        self.warning = f"{cause}\n{abandonment.breakpoint_warning(self._options.pid)}"

    def interrupted(self) -> bool:
        if events(self._job.requests, select.POLLIN):
            self._is_asked |= bool(os.read(self._job.requests, 1)) or not self._has_sampled
        if not self._has_sampled:
            self._is_asked |= not signal.sigpending().isdisjoint(ENDING_SIGNALS)
            self._is_asked |= self._needs_reader and has_no_reader(self._job.stdout)
        return self._is_asked

    def sampling_ended(self, ended_by: str, detail: str | None) -> tuple[str, str | None]:
        pid = self._options.pid
        self.interrupted()  # takes up a request that came too late to end the run
        self._is_asked, self._has_sampled = False, True
        if ended_by == "exit":
            procfs.await_death(pid, _DYING_SECONDS)
            # LLDB reports the death of lldb-server as that of the process.
            self._is_lost = procfs.live_thread(pid) is not None
        ending = ("error", "the debugger lost the process") if self._is_lost else (ended_by, detail)
        self._note_signal(*ending)
        return ending

    def _note_signal(self, ended_by: str, detail: str | None) -> None:
        pid = self._options.pid
        if ended_by == "breakpoint":  # the launcher sets none, so the trap is the target's own
            ended_by, detail = "signal", "SIGTRAP"
        if ended_by == "signal" and detail in (*CRASH_SIGNALS, "SIGTRAP"):
            self.crash_signal = detail
        if ended_by == "signal" and detail in STOPS:
            # To mistake the debugger's SIGSTOP for another's would leave the target frozen.
            own = {0, os.getpid(), procfs.tracer(pid)} if detail == "SIGSTOP" else set()
            for stop in self._backend.stop_signals():
                if stop.number == signal.Signals[detail] and stop.sender not in own:
                    self._stop = stop


def _run(command: Command[Any], driver: _Driver, options: argparse.Namespace, job: Job) -> Exit:
    result = running.run_command(command, driver, options)
    driver.hush()
    if driver.crash_signal and result.code in (ExitCode.SUCCESS, ExitCode.INCOMPLETE):
        return Exit(ExitCode.CRASHED, f"Process {options.pid} received {driver.crash_signal}.")
    if result == Exit(ExitCode.INTERRUPTED) and has_no_reader(job.stdout):
        return Exit(ExitCode.PIPE_CLOSED)
    if result.code == ExitCode.SUCCESS and driver.warning:
        return Exit(ExitCode.INCOMPLETE)
    return result


def drive(backend: Backend) -> None:
    job = Job.decode(os.environ[JOB_VARIABLE])
    job.report(Stage.STARTED)
    os.fchdir(job.folder)
    command, options = arguments.parse(job.words)
    driver = _Driver(backend, job, options)
    try:
        result = _run(command, driver, options, job)
        complain(f"{result.message}\n{driver.warning}", job.stderr)
        job.report(Stage.FINISHED, result.code)
    finally:
        driver.standby.finish()
