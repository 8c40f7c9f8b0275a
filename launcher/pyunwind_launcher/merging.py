"""pyunwind merge."""

from __future__ import annotations

import argparse
import os
from typing import Iterator

from pyunwind.commands.command import Command, console_style, positive_integer
from pyunwind.commands.result import Result, Status
from pyunwind.debugger import Console
from pyunwind.errors import CommandError, reason_of
from pyunwind.formats.stack_documents import MIXED, DocumentReader
from pyunwind.threads.stack_groups import StackGroups
from pyunwind.views.merged_stacks import MergedText, merged_json
from pyunwind_launcher.console import complain

_UNMIX = "Give each process a file of its own, with `stack -o`, or use `mpirun --tag-output`."


def _add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="documents, one a line; - is standard input")
    add("--own-code", action="store_true", help="in text, fold the frames of libraries")
    add("--limit", type=positive_integer, metavar="FRAMES", help="show only the innermost frames")
    add("--json", action="store_true", help="print one line of JSON, with every process and frame")


def _check(options: argparse.Namespace) -> None:
    if not options.files and os.isatty(0):
        raise CommandError(
            "There is nothing to merge.\n"
            "Give files that `pyunwind stack --json` wrote, or pipe its output in."
        )


def _runs_of_lines(skipped: list[tuple[int, str]]) -> Iterator[tuple[int, int, str]]:
    """Neighbours with one reason go together, so that a file of another kind takes one line."""
    first = last = 0
    shared = ""
    for number, reason in sorted(skipped):
        if reason != shared or number > last + 1:
            if shared:
                yield first, last, shared
            first, shared = number, reason
        last = number
    if shared:
        yield first, last, shared


def _read(reader: DocumentReader, path: str) -> Iterator[str]:
    """Yields what it had to skip."""
    name = "standard input" if path == "-" else path
    before = reader.documents
    reader.skipped.clear()
    try:
        source = os.dup(0) if path == "-" else path
        with open(source, encoding="utf-8", errors="replace", newline="\n") as lines:
            reader.read(name, lines)
    except OSError as error:
        yield f"{name}: {reason_of(error)}"
    else:
        if reader.documents == before and not reader.skipped:
            yield f"{name}: it is empty"
    for first, last, reason in _runs_of_lines(reader.skipped):
        yield f"{name}, {f'line {first}' if first == last else f'lines {first}-{last}'}: {reason}"


def _execute(console: Console, options: argparse.Namespace) -> Result:
    groups = StackGroups()
    reader = DocumentReader(groups)
    skipped = [each for path in options.files or ["-"] for each in _read(reader, path)]
    for each in skipped:
        complain("Skipped {}.".format(each.replace("\n", "\\n")))
    if any(each.endswith(MIXED) for each in skipped):
        complain(_UNMIX)
    if not groups.processes:
        raise CommandError("There is no document to merge.\nGive what `stack --json` prints.")
    status = Status.SUCCESS if groups.is_complete and not skipped else Status.INCOMPLETE
    if options.json:
        return Result(merged_json(groups, skipped, options.limit), status)
    text = MergedText(groups, console_style(console), options.limit, options.own_code)
    return Result(text.render(), status)


COMMAND = Command(
    name="pyunwind merge",
    summary="Show the stacks of many processes, equal ones once, the rarest first.",
    usage="[FILE...] [--own-code] [--limit FRAMES] [--json]",
    details=(
        "It reads what `pyunwind stack --json` prints, from the files or standard input.\n"
        "A line that is cut short, or is something else, is named and skipped."
    ),
    add_options=_add_options,
    execute=_execute,
    check=_check,
)
