"""py-break."""

from __future__ import annotations

import argparse
import contextlib
import json
import re
from typing import Iterator

from pyunwind.breakpoints.breakpoint import Breakpoint
from pyunwind.breakpoints.breakpoint_list import BreakpointList, breakpoints_of
from pyunwind.breakpoints.code_place import CodePlace
from pyunwind.breakpoints.raise_breakpoints import RaiseBreakpoint, raise_breakpoints_of
from pyunwind.commands.command import Command, console_style
from pyunwind.commands.result import Result
from pyunwind.debugger import NO_TARGET, Debugger, Target
from pyunwind.errors import CommandError
from pyunwind.expressions.evaluator import Expression

_BEFORE_CONDITION = re.compile(r"""((?:[^'"\\]|\\.|'[^']*'|"[^"]*")*?)(?<!\S)--if(?:[\s=]|$)""")


class _BreakCommand(Command[Debugger]):
    def parse(self, arguments: str) -> argparse.Namespace:
        """The condition is the rest of the line, and keeps its own quotes."""
        found = _BEFORE_CONDITION.match(arguments)
        options = super().parse(found[1] if found else arguments)
        options.condition = arguments[found.end() :].strip() if found else None
        return options


def _add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("place", nargs="?", metavar="FILE:LINE|FUNCTION", help="where to stop")
    add(
        "--raise",
        dest="raised",
        nargs="?",
        const="",
        metavar="TYPE",
        help="stop where an exception of this class or a subclass is set",
    )
    add("--once", action="store_true", help="delete the breakpoint when it stops the program")
    add("--if", dest="condition", metavar="CONDITION", help="the rest of the line, as for py-show")
    add("--delete", metavar="N|all", help="delete one breakpoint, or all")
    add("--json", action="store_true", help="list the breakpoints as one line of JSON")


def _check(options: argparse.Namespace) -> None:
    actions = (
        options.place is not None,
        options.raised is not None,
        options.delete is not None,
        options.json,
    )
    if sum(actions) > 1:
        raise CommandError(
            "Give only one of a place, --raise, --delete and --json.\nSee `py-break --help`."
        )
    if not any(actions[:2]) and (options.once or options.condition is not None):
        raise CommandError(
            "--once and --if need a place before them.\nWrite `py-break app.py:12 --if total > 5`."
        )
    if options.condition == "" or re.search(r"\s--(once|json)$", options.condition or ""):
        raise CommandError(
            "--if takes the rest of the line as its condition.\n"
            "Write `py-break app.py:12 --once --if total > 5`."
        )


@contextlib.contextmanager
def _target_if_any(debugger: Debugger) -> Iterator[Target | None]:
    with contextlib.ExitStack() as cleanup:
        target = None
        try:
            target = cleanup.enter_context(debugger.target())
        except CommandError as error:
            if str(error) != NO_TARGET:
                raise
        yield target


def _listed(debugger: Debugger) -> list[Breakpoint]:
    table = debugger.traps()
    points = [*breakpoints_of(table).points, *raise_breakpoints_of(table).points]
    return sorted(points, key=lambda point: point.number)


def _set(points: BreakpointList, debugger: Debugger, options: argparse.Namespace) -> list[str]:
    condition = None if options.condition is None else Expression(options.condition)
    if options.raised is not None:
        catch = RaiseBreakpoint(options.raised, condition, options.once)
        with _target_if_any(debugger) as target:
            return raise_breakpoints_of(debugger.traps()).add(catch, target, debugger)
    point = Breakpoint(CodePlace.parse(options.place), condition, options.once)
    with _target_if_any(debugger) as target:
        return points.add(point, target, debugger)


def _delete(points: BreakpointList, debugger: Debugger, word: str) -> list[str]:
    chosen = [point for point in _listed(debugger) if word in ("all", str(point.number))]
    if not chosen and word != "all":
        raise CommandError(f"There is no Python breakpoint {word}.\n`py-break` lists them.")
    with _target_if_any(debugger) as target:
        raise_breakpoints_of(debugger.traps()).delete(chosen)
        points.delete(chosen, target, debugger)
    return [f"Deleted Python breakpoint {point.number}." for point in chosen]


def _rows(point: Breakpoint) -> Iterator[str]:
    yield f"Python breakpoint {point.number} {point.whereabouts()}."
    if point.condition:
        yield f"    It stops if {point.condition.text}"
    if point.once:
        yield "    It stops once."
    if point.hits:
        yield f"    It has stopped the program {point.hits} time{'s' * (point.hits > 1)}."
    if point.problem:
        yield f"    It may have missed hits: {point.problem}."


def _execute(debugger: Debugger, options: argparse.Namespace) -> Result:
    points = breakpoints_of(debugger.traps())
    if options.json:
        listed = [point.document() for point in _listed(debugger)]
        return Result([json.dumps({"schema": 1, "breakpoints": listed}) + "\n"])
    if options.place is not None or options.raised is not None:
        lines = _set(points, debugger, options)
    elif options.delete is not None:
        lines = _delete(points, debugger, options.delete)
    else:
        lines = [row for point in _listed(debugger) for row in _rows(point)]
    style = console_style(debugger)
    return Result(
        [f"{style.plain(line)}\n" for line in lines or ["There are no Python breakpoints."]]
    )


COMMAND = _BreakCommand(
    name="py-break",
    summary="Stop at a Python line or function, or list or delete such breakpoints.",
    usage=(
        "FILE:LINE|FUNCTION [--once] [--if CONDITION]\n"
        "       py-break --raise [TYPE] [--once] [--if CONDITION]\n"
        "       py-break [--json] | --delete N|all"
    ),
    details=(
        "FILE is the end of a path. FUNCTION is a qualified name or its last parts, with\n"
        "FILE: before it if several match. Code that is not loaded yet is waited for.\n"
        "The debugger's own `run` and `continue` stop at a breakpoint. It uses the\n"
        "processor's debug registers, of which x86-64 has four."
    ),
    add_options=_add_options,
    execute=_execute,
    check=_check,
)
