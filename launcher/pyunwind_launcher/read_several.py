"""`pyunwind stack` and `pyunwind info` on several processes, one after another."""

from __future__ import annotations

import argparse
import contextlib
import copy
import json
from typing import Any, Callable, Iterator, TypeVar

from pyunwind.commands.command import Command, console_style, explain
from pyunwind.commands.result import Result, Status
from pyunwind.commands.stack import read_document
from pyunwind.errors import CommandError, NotPythonError
from pyunwind.system import procfs
from pyunwind.system.output import OutputFile
from pyunwind.text import Style
from pyunwind.threads.stack_groups import StackGroups
from pyunwind.views.merged_stacks import MergedText
from pyunwind.views.words import name_processes
from pyunwind_launcher import running, stopper
from pyunwind_launcher.console import ShellConsole
from pyunwind_launcher.exit_status import Exit
from pyunwind_launcher.process_reader import ProcessReader
from pyunwind_launcher.process_tree import ProcessTree, borrows_memory, command_of, problem_notes

_LONGEST_COMMAND = 200
_Read = TypeVar("_Read")


class _Reading:
    def __init__(self, command: Command[Any], options: argparse.Namespace) -> None:
        self._command, self._options = command, options
        self._commands: dict[int, str] = {}
        self.problems: dict[int, str | None] = {}

    def _read_each(
        self, read: Callable[[ProcessReader, argparse.Namespace], _Read], **changes: object
    ) -> dict[int, _Read]:
        options = argparse.Namespace(**{**vars(self._options), **changes})
        descendants = ProcessTree(options.pids).new_descendants() if options.subprocesses else []
        found = {}
        for pid in [*options.pids, *filter(procfs.live_thread, descendants)]:
            if pid in descendants and borrows_memory(pid):
                continue
            self._commands[pid] = command_of(pid)[:_LONGEST_COMMAND]
            try:
                found[pid] = read(ProcessReader(pid, self._command, options), options)
            except Exception as error:
                has_exited = pid in descendants and procfs.live_thread(pid) is None
                is_other = options.subprocesses and isinstance(error, NotPythonError)
                if not (has_exited or is_other):
                    self.problems[pid] = explain(error)
        if found:
            return found
        if self.problems:
            raise CommandError("No process was read.")
        raise CommandError(
            "There is no Python in these processes or their descendants.\n"
            "Check the ids, for example with `pgrep -a python`."
        )

    def _status(self, results: list[Result]) -> Status:
        is_whole = not self.problems and all(each.status is Status.SUCCESS for each in results)
        return Status.SUCCESS if is_whole else Status.INCOMPLETE

    def info(self, console: ShellConsole, _options: argparse.Namespace) -> Result:
        results, style = self._read_each(self._command.execute), console_style(console)
        texts = [
            f"{style.heading(f'Process {pid}:')} {style.plain(self._commands[pid])}\n"
            + "".join(result.texts)
            for pid, result in results.items()
        ]
        return Result(["\n".join(texts)], self._status(list(results.values())))

    def _documents(self) -> Result:
        results = list(self._read_each(self._command.execute, output=None).values())
        return Result((text for each in results for text in each.texts), self._status(results))

    def _folded(self, style: Style) -> Result:
        options = self._options
        # Stacks are compared whole, unless the limit is there to save work.
        limit = options.limit if options.locals or options.native else None
        found = self._read_each(read_document, json=True, limit=limit)
        groups = StackGroups()
        for result, sources in found.values():
            groups.add(json.loads("".join(result.texts)), "", sources)
        title, *stacks = MergedText(groups, style, options.limit, options.own_code).render()
        status = self._status([result for result, _ in found.values()])
        return Result([title, *self._command_lines(list(found), style), *stacks], status)

    def _command_lines(self, pids: list[int], style: Style) -> Iterator[str]:
        by_command: dict[str, list[int]] = {}
        for pid in pids:
            by_command.setdefault(self._commands[pid], []).append(pid)
        for command, each in by_command.items():
            yield f"  {name_processes(each)}: {style.plain(command)}\n"

    def stack(self, console: ShellConsole, options: argparse.Namespace) -> Result:
        with contextlib.ExitStack() as cleanup:
            output = options.output is not None and cleanup.enter_context(
                OutputFile(options.output)
            )
            style = Style() if output else console_style(console)
            result = self._documents() if options.json else self._folded(style)
            if not output:
                return result
            output.write(text.encode() for text in result.texts)
        return Result(status=result.status)


def run(command: Command[Any], options: argparse.Namespace) -> Exit:
    stopper.suspend_only_between_stops()
    reading, whole = _Reading(command, options), copy.copy(command)
    whole.execute = reading.stack if "threads" in options else reading.info
    code, message = running.run_command(whole, ShellConsole(options), options)
    return Exit(code, "\n".join([message, *problem_notes(reading.problems)]))
