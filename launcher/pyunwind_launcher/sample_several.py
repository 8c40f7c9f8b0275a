"""`pyunwind sample` on several processes, or on a PROGRAM that it starts."""

from __future__ import annotations

import argparse
import copy
import os
import resource
from typing import Any, Callable

from pyunwind.commands.command import Command, console_style
from pyunwind.commands.profile_files import ProfileFiles
from pyunwind.commands.result import Result, Status
from pyunwind.commands.sample import view_of
from pyunwind.errors import CommandError
from pyunwind.profiles import last_profile
from pyunwind.sampling.process_runs import TreeRun
from pyunwind.sampling.progress import ProgressLine
from pyunwind.views.page import Page, as_text
from pyunwind.views.tree_summary import tree_json, tree_text
from pyunwind_launcher import running, stopper
from pyunwind_launcher.console import ShellConsole, complain, has_no_reader
from pyunwind_launcher.exit_status import Exit, ExitCode
from pyunwind_launcher.interruptions import ENDING_SIGNALS, Interruptions
from pyunwind_launcher.process_tree import children_note, problem_notes
from pyunwind_launcher.program import NotStarted, Program
from pyunwind_launcher.tree_sampler import TreeSampler
from pyunwind_launcher.worker import run_in_worker


def _allow_more_files() -> None:
    """Each process takes a few descriptors, and each of its threads a few more."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def _wait_status_text(status: int) -> str:
    if os.WIFSIGNALED(status):
        return f"signal {os.WTERMSIG(status)}"
    return f"status {os.WEXITSTATUS(status)}"


class _Sampling:
    def __init__(
        self, command: Command[Any], options: argparse.Namespace, interruptions: Interruptions
    ) -> None:
        self._command, self._options, self._interruptions = command, options, interruptions
        self._is_orphan: Callable[[], bool] = lambda: False
        self._notes: list[str] = []
        self._has_crash = False
        self.program: Program | None = None
        self.not_started: NotStarted | None = None
        self.has_sampled = False

    def _must_end(self) -> bool:
        if self.program:
            return False
        # A run that writes files is worth finishing even if no one reads its table.
        is_unread = not self._options.outputs and has_no_reader(1)
        return bool(self._interruptions.requests) or is_unread or self._is_orphan()

    def _start_program(self) -> None:
        try:
            self.program = Program(self._options.program)
        except NotStarted as error:
            self.not_started = error
            raise
        stopper.suspend_only_between_stops()

    def _sample(self, console: ShellConsole) -> TreeRun:
        options = self._options
        if options.program:
            self._start_program()
        _allow_more_files()  # which the program is not to inherit
        sampler = TreeSampler(self._command, options, self.program)
        # A program has the terminal to itself.
        progress = None if self.program else ProgressLine(console, None, options.duration)
        with self._interruptions.only_noted():
            run = sampler.run(self._must_end, progress)
        if self.program and run.ended_by == "exit" and (status := self.program.wait()) is not None:
            run = run._replace(detail=_wait_status_text(status))
        last_profile.keep(run.profile(), sampler.origin())
        self.has_sampled = bool(run.stretches())
        self._notes = problem_notes({each.pid: each.problem for each in run.processes})
        for each in sampler.crashes():
            self._has_crash = True
            self._notes.append(f"Process {each.pid} received {each.stretches[-1].outcome.detail}.")
        self._notes.append(children_note(sampler.python_children, "ran"))
        return run

    def _nothing_sampled(self, run: TreeRun) -> CommandError:
        if any(each.problem for each in run.processes):
            return CommandError("No process was sampled.")
        if self.program:
            name = self._options.program[0]
            return CommandError(f"There is no profile: {name!r} is not Python, or ended too soon.")
        return CommandError(
            "There is no Python in these processes or their descendants.\n"
            "Check the ids, for example with `pgrep -a python`."
        )

    def _execute(self, console: ShellConsole, options: argparse.Namespace) -> Result:
        with ProfileFiles(options) as files:
            run = self._sample(console)
            profile = last_profile.get().profile
            if not self.has_sampled:  # a program may just have been brief, so --json still answers
                texts = [tree_json(run, profile, [])] if options.json and self.program else []
                return Result(texts, failure=self._nothing_sampled(run))
            saved = files.save(console, profile)
        failure = None
        if options.json:
            text = tree_json(run, profile, saved.notes)
        else:
            page = Page(console_style(console), console.terminal_width())
            view, failure = view_of(console, options, page, profile)
            text = tree_text(run, profile, page, view) + as_text(saved.lines(page))
        status = Status.INTERRUPTED if run.ended_by == "interrupt" else Status.SUCCESS
        if status is Status.SUCCESS and (run.ended_by == "error" or run.has_gaps()):
            status = Status.INCOMPLETE
        return Result([text], status, saved.failure("py-profile") or failure)

    def run(self, is_orphan: Callable[[], bool] = lambda: False) -> Exit:
        options, self._is_orphan = self._options, is_orphan
        whole = copy.copy(self._command)
        whole.execute = self._execute
        console = ShellConsole(options, stdout=2 if options.program and not options.json else 1)
        code, message = running.run_command(whole, console, options)
        if self._has_crash and code in (ExitCode.SUCCESS, ExitCode.INCOMPLETE):
            code = ExitCode.CRASHED
        if code == ExitCode.INTERRUPTED and has_no_reader(1):
            code = ExitCode.PIPE_CLOSED
        return Exit(code, "\n".join([message, *self._notes]))


def _end_as_program(sampling: _Sampling, own: Exit, interruptions: Interruptions) -> Exit:
    if sampling.not_started:
        return own._replace(code=sampling.not_started.status)
    if not sampling.program:
        return own
    complain(own.message)  # the program may run on for long
    status = sampling.program.wait()
    if status is None:
        return Exit(ExitCode.FAILURE, "The program's exit status was lost: its parent was killed.")
    if os.WIFSIGNALED(status):
        if os.WTERMSIG(status) in ENDING_SIGNALS:
            interruptions.note(os.WTERMSIG(status))  # so that the launcher dies of it too
        return Exit(128 + os.WTERMSIG(status))
    is_lost = sampling.has_sampled and own.code == ExitCode.FAILURE  # as when a disk is full
    return Exit(os.WEXITSTATUS(status) or (ExitCode.FAILURE if is_lost else ExitCode.SUCCESS))


def run(command: Command[Any], options: argparse.Namespace, interruptions: Interruptions) -> Exit:
    sampling = _Sampling(command, options, interruptions)
    if options.program:
        return _end_as_program(sampling, sampling.run(), interruptions)
    return run_in_worker(sampling.run, interruptions)
