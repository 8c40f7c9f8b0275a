"""py-frame."""

from __future__ import annotations

import argparse
import json

from pyunwind.commands.command import Command, console_style, positive_integer
from pyunwind.commands.result import Result
from pyunwind.debugger import Debugger
from pyunwind.errors import CommandError
from pyunwind.session.frame_selection import ChosenFrame, FrameSelector
from pyunwind.session.inferior import open_session
from pyunwind.views.frame_text import aside, frame_lines
from pyunwind.views.stack_json import frame_json

_DIRECTIONS = {"up": 1, "down": -1}
_UNPLACED = "the native frame that runs it is not known, so the debugger's selection is unchanged"


def _add_count_and_json(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("count", nargs="?", type=positive_integer, metavar="COUNT", help="how many frames to move")
    add("--json", action="store_true", help="print one line of JSON")


def _add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "frame", nargs="?", metavar="N|FUNCTION|up|down", help="a number, a name or a direction"
    )
    _add_count_and_json(parser)


def _check(options: argparse.Namespace) -> None:
    if options.count and options.frame not in _DIRECTIONS:
        raise CommandError("Only `up` and `down` take a count.\nSee `py-frame --help`.")


def _json(frame: ChosenFrame, problem: str | None) -> str:
    thread = frame.thread.os_thread
    document = {
        "schema": 1,
        "tid": thread.tid if thread else None,
        "thread": thread.number if thread else None,
        "index": frame.number,
        "frame": json.loads(frame_json(frame.location)),
        "native_problem": problem,
    }
    return f"{json.dumps(document)}\n"


def _execute(debugger: Debugger, options: argparse.Namespace) -> Result:
    with debugger.target() as target, open_session(target, debugger) as session:
        selector = FrameSelector(session, target, debugger)
        if options.frame in _DIRECTIONS:
            frame = selector.step(_DIRECTIONS[options.frame] * (options.count or 1))
        else:
            frame = selector.find(options.frame)
        problem = None
        if options.frame is not None:
            selector.select(frame)
            problem = _UNPLACED if selector.runner(frame) is None else None
        if options.json:
            return Result([_json(frame, problem)])
        sources = selector.sources(frame)
    style = console_style(debugger)
    lines = frame_lines(frame.location, sources, style)
    lines += [aside(style, problem)] if problem else []
    return Result([f"#{frame.number:<2} " + "\n".join(lines) + "\n"])


COMMAND = Command(
    name="py-frame",
    summary="Select and show a Python frame of the selected thread.",
    usage="[N | FUNCTION | up [COUNT] | down [COUNT]] [--json]",
    details=(
        "Frames are numbered as in plain py-stack; `up` goes to the caller. The native\n"
        "frame that runs the Python frame is selected too. Alone, py-frame shows the\n"
        "selected frame and changes nothing."
    ),
    add_options=_add_options,
    execute=_execute,
    check=_check,
)


def moving(direction: str) -> Command[Debugger]:
    """py-up or py-down."""

    def add_options(parser: argparse.ArgumentParser) -> None:
        parser.set_defaults(frame=direction)
        _add_count_and_json(parser)

    summary = f"Another name for `py-frame {direction}`."
    return Command(f"py-{direction}", summary, "[COUNT] [--json]", "", add_options, _execute)
