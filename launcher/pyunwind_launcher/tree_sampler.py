"""Samples several processes at once, each from a thread of its own."""

from __future__ import annotations

import argparse
import threading
import time
from dataclasses import replace
from typing import Any, Callable

from pyunwind.commands.command import Command, explain
from pyunwind.commands.sample import take_samples
from pyunwind.errors import NotPythonError
from pyunwind.sampling.process_runs import TOO_BRIEF, ProcessRun, Stretch, TreeRun
from pyunwind.sampling.progress import ProgressLine
from pyunwind.system import procfs
from pyunwind.system.origin import Origin
from pyunwind_launcher.process_reader import ProcessReader
from pyunwind_launcher.process_tree import (
    ProcessTree,
    borrows_memory,
    command_of,
    executable_of,
    looks_like_python,
)
from pyunwind_launcher.program import Program

_LOOK_SECONDS = 0.01
_LOOKING_SHARE = 0.05  # of a processor, on a host or in a tree with very many processes
# A new process may not have loaded or started its Python yet, so one that fails is tried again.
_LONGEST_RETRY_SECONDS = 1.0
_RETRY_GROWTH = 1.5
_PATIENCE_SECONDS = 1.0  # with nothing to sample
_FINAL_ENDINGS = ("count", "duration", "interrupt", "exit", "error")


class _Reader(ProcessReader):
    def terminal_width(self) -> None:
        """The run has one progress line for all."""


class _Member:
    """One process. Its thread writes to it, and others read once that has ended."""

    def __init__(self, pid: int, is_named: bool, is_late: bool) -> None:
        self.run = ProcessRun(pid)
        self.is_late = is_late
        self.matters = is_named  # a descendant does once it may be Python
        self.is_done = False
        self.is_sampling = False
        self.has_crashed = False
        self.origin: Origin | None = None
        self._is_named = is_named
        self._started = procfs.start_time(pid)
        self._thread: threading.Thread | None = None
        self._executable = executable_of(pid)
        self._delay = _LOOK_SECONDS
        # Most forks exec at once.
        self._due = time.monotonic() + (_LOOK_SECONDS if is_late and procfs.is_fork(pid) else 0)

    def is_busy(self) -> bool:
        return bool(self._thread and self._thread.is_alive())

    def join(self) -> None:
        if self._thread:
            self._thread.join()

    def ending(self) -> str | None:
        return self.run.stretches[-1].outcome.ended_by if self.run.stretches else None

    def _is_gone(self) -> bool:
        pid = self.run.pid
        return procfs.start_time(pid) != self._started or procfs.live_thread(pid) is None

    def tend(self, sample: Callable[[_Member], Stretch]) -> None:
        """Starts a thread to sample it, if it is time to."""
        if self.is_done or self.is_busy():
            return
        if self._is_gone() and (self._thread or not self._is_named):  # else the try says why
            self.is_done = True
            return
        if (executable := executable_of(self.run.pid)) != self._executable:
            self._executable, self._delay, self._due = executable, _LOOK_SECONDS, 0
        if time.monotonic() >= self._due and not borrows_memory(self.run.pid):
            thread = threading.Thread(target=self._try, args=(sample,), daemon=True)
            try:
                thread.start()
                self._thread = thread
            except RuntimeError:
                self._fail("The system refused a thread to sample it.\nSample fewer processes.")

    def _try(self, sample: Callable[[_Member], Stretch]) -> None:
        run = self.run
        command, is_python = command_of(run.pid), looks_like_python(run.pid)
        if not run.stretches:
            run.command = command or run.command
        try:
            stretch = sample(self)
        except KeyboardInterrupt:  # the run has ended
            return
        except Exception as error:
            is_due_to_exit = self._is_gone()
            if is_due_to_exit and not self._is_named:
                self.matters |= is_python
                self._fail(None if run.stretches else TOO_BRIEF)
            elif isinstance(error, NotPythonError) and not is_python:
                self.matters = self._is_named
                self._fail(explain(error) if self._is_named and not run.stretches else None)
            else:
                self._fail(None if is_due_to_exit and run.stretches else explain(error))
            return
        run.stretches.append(stretch)
        run.command, run.problem, self.matters = command or run.command, None, True
        if stretch.outcome.ended_by == "error":
            run.problem = f"An error ended its sampling: {stretch.outcome.detail}."
        self.is_done = self.has_crashed or stretch.outcome.ended_by in _FINAL_ENDINGS
        self._delay, self._due = _LOOK_SECONDS, 0

    def _fail(self, problem: str | None) -> None:
        self.run.problem = problem
        self.matters |= problem not in (None, TOO_BRIEF)
        self._due = time.monotonic() + self._delay
        self._delay = min(self._delay * _RETRY_GROWTH, _LONGEST_RETRY_SECONDS)


class TreeSampler:
    def __init__(
        self, command: Command[Any], options: argparse.Namespace, program: Program | None = None
    ) -> None:
        self._command, self._options, self._program = command, options, program
        roots = [program.pid] if program else options.pids
        self._tree = ProcessTree([*roots, program.keeper] if program else roots)
        # With --subprocesses, a process that was named may be a mere wrapper.
        are_named = not (program or options.subprocesses)
        self._members = [
            _Member(pid, are_named or not (program or procfs.live_thread(pid)), is_late=False)
            for pid in roots
        ]
        self._past: list[_Member] = []
        self._children: dict[int, tuple[str | None, bool]] = {}
        self._is_ending = self._has_started = False
        self._start = self._last_sampling = time.monotonic()
        self.python_children: list[int] = []  # that were left out, for lack of --subprocesses

    def run(self, must_end: Callable[[], bool], progress: ProgressLine | None) -> TreeRun:
        ended_by, is_late = None, False
        try:
            while not ended_by:
                before = time.thread_time()
                self._look(is_late)
                is_late = True
                time.sleep(max(_LOOK_SECONDS, (time.thread_time() - before) / _LOOKING_SHARE))
                if progress and progress.is_due():
                    progress.show_processes(sum(each.is_sampling for each in self._members))
                ended_by = "interrupt" if must_end() else self._ending()
        finally:
            self._is_ending = True
            for member in self._members:
                member.join()
            if progress:
                progress.erase()
        runs = [member.run for member in self._mattering()]
        for run in runs:  # the processes that the end of the run cut short were not interrupted
            if run.stretches and (last := run.stretches[-1]).outcome.ended_by == "interrupt":
                reason = "end" if ended_by == "exit" else ended_by
                run.stretches[-1] = last._replace(outcome=replace(last.outcome, ended_by=reason))
        return TreeRun(runs, time.monotonic() - self._start, ended_by)

    def _mattering(self) -> list[_Member]:
        members = (each for each in (*self._past, *self._members) if each.matters)
        return sorted(members, key=lambda each: (each.is_late, each.run.pid))

    def origin(self) -> Origin | None:
        return next((each.origin for each in self._mattering() if each.run.stretches), None)

    def crashes(self) -> list[ProcessRun]:
        return [each.run for each in self._mattering() if each.has_crashed]

    def _look(self, is_late: bool) -> None:
        if self._options.subprocesses:
            self._members += [_Member(pid, False, is_late) for pid in self._tree.new_descendants()]
        elif self._program:
            self._note_children()
        for member in self._members:
            if self._seconds_left() > 0:
                member.tend(self._sample)
        if gone := {each for each in self._members if each.is_done and not each.is_busy()}:
            self._past += [each for each in gone if each.matters]
            self._members = [each for each in self._members if each not in gone]

    def _note_children(self) -> None:
        """They will be gone by the end. Each is judged a moment after its start, or an exec."""
        for pid, (executable, is_judged) in list(self._children.items()):
            now = executable_of(pid)
            self._children[pid] = now, now == executable
            if now is None:
                del self._children[pid]
            elif now == executable and not is_judged and looks_like_python(pid):
                del self._children[pid]
                self.python_children.append(pid)
        self._children.update(dict.fromkeys(self._tree.new_descendants(), (None, False)))

    def _seconds_left(self) -> float:
        return float(self._options.duration or "inf") + self._start - time.monotonic()

    def _ending(self) -> str | None:
        options, now = self._options, time.monotonic()
        busy = [each for each in self._members if each.is_busy()]
        if self._program and self._program.has_ended():
            # Its own sampler must see the exit too, or it would say that it was interrupted.
            return None if any(each.run.pid == self._program.pid for each in busy) else "exit"
        if self._seconds_left() < 0 and (self._has_started or not busy):
            return "duration"
        if any(each.ending() == "count" for each in self._past) and all(b.is_late for b in busy):
            return "count"
        if not self._members and not (self._program and options.subprocesses):
            endings = {each.ending() for each in self._past}
            return next((each for each in ("duration", "exit") if each in endings), "error")
        if any(each.is_sampling for each in busy):
            self._last_sampling = now
        is_refused = not self._has_started and any(each.run.problem for each in self._mattering())
        may_wait = self._program or ((options.duration or options.until_stop) and not is_refused)
        is_stuck = not busy and now - self._last_sampling > _PATIENCE_SECONDS
        return "error" if is_stuck and not may_wait else None

    def _sample(self, member: _Member) -> Stretch:
        pid, options = member.run.pid, argparse.Namespace(**vars(self._options))
        if options.duration and self._has_started:
            options.duration = max(self._seconds_left(), _LOOK_SECONDS)
        options.until_stop |= bool(self._program)
        reader = _Reader(pid, self._command, options, lambda: self._is_ending)

        def on_start() -> None:
            member.is_sampling, member.origin = True, Origin.of(pid)
            if not self._has_started:  # the search for a runtime is no part of --duration
                self._start, self._has_started = time.monotonic(), True

        try:
            info, outcome = take_samples(reader, options, on_start)
        finally:
            member.is_sampling = False
        member.has_crashed = reader.crash_signal is not None
        return Stretch(info, outcome, time.monotonic() - outcome.seconds)
