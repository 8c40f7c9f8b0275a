"""py-source."""

from __future__ import annotations

import argparse

from pyunwind.commands.command import Command, console_style, positive_integer
from pyunwind.commands.result import Result
from pyunwind.debugger import Debugger
from pyunwind.errors import CommandError
from pyunwind.session.frame_selection import FrameSelector
from pyunwind.session.inferior import open_session
from pyunwind.views.listing import around, render_listing


def _add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "lines", nargs="*", metavar="LINE|FIRST,LAST", help="the lines around LINE, or a range"
    )


def _wanted(options: argparse.Namespace) -> range | None:
    if not options.lines:
        return None
    typed = " ".join(options.lines)
    try:
        first, *others = (positive_integer(word.strip()) for word in typed.split(",", 1))
    except argparse.ArgumentTypeError:
        raise CommandError(
            f"{typed!r} is neither a line nor a range of lines.\nWrite 20, or 20,40."
        ) from None
    if not others:
        return around(first)
    if others[0] < first:
        raise CommandError(f"The range {typed} runs backwards.\nWrite {others[0]},{first}.")
    return range(first, others[0] + 1)


def _execute(debugger: Debugger, options: argparse.Namespace) -> Result:
    wanted = _wanted(options)
    with debugger.target() as target, open_session(target, debugger) as session:
        selector = FrameSelector(session, target, debugger)
        frame = selector.find()
        sources = selector.sources(frame)
    style = console_style(debugger)
    return Result([render_listing(frame.number, frame.location, wanted, sources, style)])


COMMAND = Command(
    name="py-source",
    summary="List the source around the selected Python frame's line.",
    usage="[LINE | FIRST,LAST]",
    details="The frame's line is marked with >. Select another frame with py-frame.",
    add_options=_add_options,
    execute=_execute,
)
