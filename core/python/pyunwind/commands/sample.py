"""py-sample."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import math
from typing import Callable

from pyunwind.binding.sampler import MODES
from pyunwind.commands.command import Command, console_style, positive_integer
from pyunwind.commands.native_option import add_native_options, check_native_options
from pyunwind.commands.profile_files import ProfileFiles, add_output_options, check_output_options
from pyunwind.commands.result import Result, Status
from pyunwind.commands.view_options import (
    add_view_options,
    asks_for_view,
    check_view_options,
    view_lines,
)
from pyunwind.debugger import Console, Debugger
from pyunwind.errors import CommandError
from pyunwind.model import RuntimeInfo, ThreadState
from pyunwind.profiles import last_profile
from pyunwind.profiles.profile_data import Profile
from pyunwind.sampling.run import DEFAULT_MAX_PAUSE, Outcome, Plan, run_sampling
from pyunwind.session.inferior import Session, open_session
from pyunwind.system.origin import Origin
from pyunwind.views.page import Page, as_text
from pyunwind.views.summary import summary_json, summary_text

_DEFAULT_TICKS = 1000
_DEFAULT_RATE = 1000.0
_STATUSES = {
    "interrupt": Status.INTERRUPTED,
    "signal": Status.INCOMPLETE,
    "error": Status.INCOMPLETE,
}


def _number_between(low: float, high: int) -> Callable[[str], float]:
    def convert(word: str) -> float:
        with contextlib.suppress(ValueError):
            if low <= float(word) <= high:
                return float(word)
        raise argparse.ArgumentTypeError(f"expected a number from {low} to {high}, not {word!r}")

    return convert


def _rate(word: str) -> float:
    try:
        return math.inf if word == "max" else _number_between(0.01, 10**6)(word)
    except argparse.ArgumentTypeError as error:
        raise argparse.ArgumentTypeError(str(error).replace(", not", " or `max`, not")) from None


def _add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "count",
        nargs="?",
        type=positive_integer,
        metavar="COUNT",
        help=f"ticks to take (default {_DEFAULT_TICKS}, if nothing else ends the run)",
    )
    ending = parser.add_mutually_exclusive_group()
    ending.add_argument(
        "--duration",
        type=_number_between(0.001, 10**9),
        metavar="SECONDS",
        help="end after this much wall time",
    )
    ending.add_argument(
        "--until-stop", action="store_true", help="go on until a breakpoint, a signal or Ctrl-C"
    )
    add(
        "--rate",
        type=_rate,
        metavar="HZ|max",
        help=f"ticks a second of running time, or max (default {_DEFAULT_RATE:.0f})",
    )
    add(
        "--max-pause",
        type=_number_between(0.01, 100),
        metavar="PERCENT",
        help=f"lower the rate if ticks hold the target for more of the time than this"
        f" (default {DEFAULT_MAX_PAUSE}; 100 with --rate, --blocking, --native or a remote target)",
    )
    stopping = parser.add_mutually_exclusive_group()
    parser.set_defaults(stopping="default")
    for policy, effect in (
        ("blocking", "stop the target for each tick"),
        ("nonblocking", "never stop or preempt it, and drop stacks that change as they are read"),
    ):
        stopping.add_argument(
            f"--{policy}", dest="stopping", action="store_const", const=policy, help=effect
        )
    add(
        "--mode",
        choices=MODES,
        default="wall",
        metavar="MODE",
        help="which threads to count at each tick: %(choices)s (default %(default)s)",
    )
    add(
        "--thread",
        dest="threads",
        action="append",
        default=[],
        metavar="THREAD",
        help="sample only this thread, by number or name; can be repeated",
    )
    add_native_options(parser)
    add("--tasks", action="store_true", help="show the tasks that await the running one")
    add("--waiting-tasks", action="store_true", help="like --tasks, and count waiting tasks too")
    add_view_options(parser)
    add_output_options(parser)
    add("--json", action="store_true", help="print a JSON summary instead of the table")


def _chosen_threads(words: list[str], session: Session) -> list[ThreadState]:
    if not words or words == ["all"]:
        return []
    selection = session.select(words)
    if selection.stateless:
        raise CommandError(
            f"Thread {selection.stateless[0].number} has no Python thread state to sample.\n"
            "Choose a thread that runs Python, or leave out --thread."
        )
    return [thread.state for thread in selection.threads]


def _chosen_tasks(options: argparse.Namespace) -> str | None:
    choice = "all" if options.waiting_tasks else "running" if options.tasks else None
    if choice and options.stopping == "nonblocking":
        raise CommandError(
            "Tasks can be read only while the target is held still.\nLeave out --nonblocking."
        )
    if choice and options.native:
        raise CommandError("A profile has native frames or tasks, not both.\nLeave one out.")
    if choice == "all" and options.mode != "wall":
        raise CommandError("A waiting task spends only wall time.\nUse --mode wall, or --tasks.")
    return choice


def _max_pause(options: argparse.Namespace) -> float | None:
    """Whoever asks for a rate, or for what only stops can give, has accepted the pauses."""
    is_accepted = options.rate or options.stopping == "blocking" or options.native
    return options.max_pause or (100 if is_accepted else None)


def _check(options: argparse.Namespace) -> None:
    check_native_options(options)
    check_output_options(options)
    check_view_options(options)
    if options.json and asks_for_view(options):
        raise CommandError(
            "--json prints a summary in place of a view.\n"
            "Leave out --json, or --sort, --limit, --tree, --lines and --idle."
        )
    _chosen_tasks(options)


def take_samples(
    debugger: Debugger, options: argparse.Namespace, on_start: Callable[[], None] = lambda: None
) -> tuple[RuntimeInfo, Outcome]:
    has_other_end = options.duration or options.until_stop
    with debugger.target() as target:
        if target.kind.is_core:
            raise CommandError(
                "A core file cannot run, so it cannot be sampled.\n"
                "Use `py-stack all`, or attach to a live process."
            )
        with open_session(target, debugger) as session:
            runtime = session.runtime
            plan = Plan(
                ticks=options.count or (None if has_other_end else _DEFAULT_TICKS),
                seconds=options.duration,
                rate=options.rate or _DEFAULT_RATE,
                max_pause=_max_pause(options),
                stopping=options.stopping,
                mode=options.mode,
                native=options.native,
                plumbing=options.plumbing,
                tasks=_chosen_tasks(options),
                threads=_chosen_threads(options.threads, session),
            )
            origin = None if runtime.process is None else Origin.of(target.kind.pid)
            session.end_stop()
            on_start()
            outcome = run_sampling(debugger, target, runtime, plan)
            last_profile.keep(outcome.profile, origin)  # before anything else can fail
            ended_by, detail = debugger.sampling_ended(outcome.ended_by, outcome.detail)
            return runtime.info, dataclasses.replace(outcome, ended_by=ended_by, detail=detail)


def view_of(
    console: Console, options: argparse.Namespace, page: Page, profile: Profile
) -> tuple[list[str], CommandError | None]:
    """If --lines names no one function, the table stands in, so that the run is not wasted."""
    origin = None if options.lines is None else last_profile.get().origin  # finds the source
    try:
        return view_lines(console, options, page, profile, origin), None
    except CommandError as error:
        table = argparse.Namespace(**{**vars(options), "lines": None})
        return view_lines(console, table, page, profile, origin), error


def _execute(debugger: Debugger, options: argparse.Namespace) -> Result:
    with ProfileFiles(options) as files:
        info, outcome = take_samples(debugger, options)
        saved = files.save(debugger, outcome.profile)
    failure = None
    if options.json:
        text = summary_json(info, outcome, saved.notes)
    else:
        page = Page(console_style(debugger), debugger.terminal_width())
        view, failure = view_of(debugger, options, page, outcome.profile)
        text = summary_text(info, outcome, page, view) + as_text(saved.lines(page))
    status = _STATUSES.get(outcome.ended_by, Status.SUCCESS)
    return Result([text], status, saved.failure("py-profile") or failure)


COMMAND = Command(
    name="py-sample",
    summary="Let the target run, sample its Python stacks, and show the hottest functions.",
    usage=(
        "[COUNT] [--duration SECONDS | --until-stop] [--rate HZ|max]\n"
        "                 [--blocking | --nonblocking] [--max-pause PERCENT]\n"
        "                 [--mode MODE] [--thread THREAD]...\n"
        "                 [--native [--plumbing] | --tasks | --waiting-tasks]\n"
        "                 [--sort self|total] [--limit ROWS] [--tree | --lines FUNCTION]\n"
        "                 [--idle] [-o FILE]... [--format FORMAT] [--json]"
    ),
    details=(
        "A tick samples every thread. By default it takes exact stacks in the cheapest\n"
        "way, which seldom needs a stop. The target is stopped again at the end.\n"
        "A breakpoint, a signal, an exit or Ctrl-C ends the run early, and the profile\n"
        "so far is kept. py-profile shows and exports it again."
    ),
    add_options=_add_options,
    execute=_execute,
    check=_check,
)
