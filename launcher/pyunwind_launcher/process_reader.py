"""Runs a command on a live process, in the place of a debugger."""

from __future__ import annotations

import argparse
import contextlib
import signal
from typing import Any, Callable, Iterator

from pyunwind.commands.command import Command
from pyunwind.debugger import Debugger, Target
from pyunwind.machine import CRASH_SIGNALS
from pyunwind_launcher import moment, refusals, running, stopper
from pyunwind_launcher.console import ShellConsole, has_no_reader
from pyunwind_launcher.exit_status import Exit, ExitCode
from pyunwind_launcher.interruptions import Interruptions
from pyunwind_launcher.process_target import ProcessTarget

_CRASHES = {f"signal {signal.Signals[name].value}": name for name in (*CRASH_SIGNALS, "SIGTRAP")}


class ProcessReader(ShellConsole, Debugger):
    """The Debugger for one process. Each thread of the launcher may have one of its own.

    `must_end` is asked from any thread, and ends a sampling run as Ctrl-C does.
    """

    def __init__(
        self,
        pid: int,
        command: Command[Any],
        options: argparse.Namespace,
        must_end: Callable[[], bool] = lambda: False,
    ) -> None:
        super().__init__(options)
        self._pid = pid
        self._command = command
        self._options = options
        self._must_end = must_end
        self._target: ProcessTarget | None = None
        self._has_sampled = False
        self.crash_signal: str | None = None  # that ended sampling

    @contextlib.contextmanager
    def target(self) -> Iterator[Target]:
        if self._target:  # in a rehearsal
            yield self._target
            return
        options, name = self._options, self._command.name.rpartition(" ")[2]
        is_native = getattr(options, "native", False)
        is_blocking = getattr(options, "stopping", None) == "blocking"
        refusals.check_attachable(self._pid, name == "sample", must_trace=is_native or is_blocking)
        with contextlib.ExitStack() as cleanup:
            self._target = target = ProcessTarget(self._pid)
            cleanup.callback(self._close, target)
            if is_native:
                target.stopper.copy_threads()
            if name not in ("sample", "info"):
                rehearse = moment.rehearsal_of(self._command, options, target, self)
                has_tasks = getattr(options, "tasks", False)
                cleanup.enter_context(moment.copied_moment(target, self, rehearse, has_tasks))
            yield target

    def _close(self, target: ProcessTarget) -> None:
        self._target = None
        target.close()

    def interrupted(self) -> bool:
        return not self._has_sampled and self._must_end()

    def sampling_ended(self, ended_by: str, detail: str | None) -> tuple[str, str | None]:
        self._has_sampled = True
        if ended_by == "exit" and detail in _CRASHES:
            self.crash_signal = _CRASHES[detail]
            return "signal", self.crash_signal
        return ended_by, detail


class _OneSampled(ProcessReader):
    """A first signal ends the run and keeps the profile. One after the run ends the writing."""

    def __init__(
        self,
        command: Command[Any],
        options: argparse.Namespace,
        interruptions: Interruptions,
        is_orphan: Callable[[], bool],
    ) -> None:
        def must_end() -> bool:
            # A run that writes files is worth finishing even if no one reads its table.
            is_unread = not options.outputs and has_no_reader(1)
            return bool(interruptions.requests) or is_unread or is_orphan()

        super().__init__(options.pid, command, options, must_end)
        self._interruptions = interruptions

    @contextlib.contextmanager
    def target(self) -> Iterator[Target]:
        with self._interruptions.only_noted(), super().target() as target:
            yield target


def _sample(
    command: Command[Any],
    options: argparse.Namespace,
    interruptions: Interruptions,
    is_orphan: Callable[[], bool],
) -> Exit:
    reader = _OneSampled(command, options, interruptions, is_orphan)
    result = running.run_command(command, reader, options)
    if reader.crash_signal and result.code in (ExitCode.SUCCESS, ExitCode.INCOMPLETE):
        return Exit(ExitCode.CRASHED, f"Process {options.pid} received {reader.crash_signal}.")
    if result == Exit(ExitCode.INTERRUPTED) and has_no_reader(1):
        return Exit(ExitCode.PIPE_CLOSED)
    return result


def run(command: Command[Any], options: argparse.Namespace, interruptions: Interruptions) -> Exit:
    if "stopping" in options:  # sample
        from pyunwind_launcher.worker import run_in_worker

        return run_in_worker(
            lambda is_orphan: _sample(command, options, interruptions, is_orphan), interruptions
        )
    stopper.suspend_only_between_stops()
    return running.run_command(command, ProcessReader(options.pid, command, options), options)
