"""py-stack."""

from __future__ import annotations

import argparse
import sys
from typing import Callable, Iterable

from pyunwind.binding.tasks import take_tasks
from pyunwind.commands.command import Command, console_style, positive_integer
from pyunwind.commands.native_option import add_native_options, check_native_options
from pyunwind.commands.result import Result, Status
from pyunwind.debugger import Debugger
from pyunwind.model import Snapshot, Task, Tasks, ThreadState
from pyunwind.session.frame_sources import check_sources, sources_of
from pyunwind.session.identity import identity_of
from pyunwind.session.inferior import open_session
from pyunwind.system.output import OutputFile
from pyunwind.system.sources import Sources
from pyunwind.text import Style
from pyunwind.threads.native_frames import NativeFrames
from pyunwind.threads.parked_greenlets import sign_of_greenlets
from pyunwind.threads.selection import Selection, check_thread_words
from pyunwind.threads.wait_finder import mark_gil_waiters
from pyunwind.views.stack_json import render_json
from pyunwind.views.stack_text import StackText
from pyunwind.views.task_stacks import TaskText, greenlets_json, greenlets_text, tasks_json


def _add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("threads", nargs="*", metavar="THREAD", help="a debugger thread number or a Python name")
    add_native_options(parser)
    add("--locals", action="store_true", help="show variables, which can hold secrets")
    add("--tasks", action="store_true", help="also show asyncio and trio tasks, and greenlets")
    add("--own-code", action="store_true", help="in text, fold the frames of libraries")
    add("--limit", type=positive_integer, metavar="FRAMES", help="show only the innermost frames")
    add("--json", action="store_true", help="print one line of JSON, with every frame")
    add("-o", "--output", dest="output", metavar="FILE", help="write to FILE instead")


def _check(options: argparse.Namespace) -> None:
    check_native_options(options)
    check_thread_words(options.threads)


def _status(snapshot: Snapshot, selection: Selection, tasks: Tasks | None) -> Status:
    problems = [snapshot.problem, *(thread.state.problem for thread in selection.threads)]
    if tasks:
        problems += [tasks.problem, *(task.problem for task in tasks.tasks)]
    return Status.INCOMPLETE if any(problems) else Status.SUCCESS


def _shown(stacks: Iterable[ThreadState | Task], limit: int | None) -> set[int]:
    return set().union(*(stack.frames[:limit] for stack in stacks))


def _render(
    debugger: Debugger,
    options: argparse.Namespace,
    style: Style,
    keep_sources: Callable[[Sources], None] | None = None,
) -> Result:
    with debugger.target() as target, open_session(target, debugger) as session:
        runtime = session.runtime
        variable_frames = min(options.limit or sys.maxsize, sys.maxsize) if options.locals else 0
        snapshot, selection = session.read_stacks(session.select(options.threads), variable_frames)
        tasks = take_tasks(runtime, variable_frames) if options.tasks else None
        greenlets = None if tasks else sign_of_greenlets(session.inspector, snapshot)
        hosts = session.select(["all"]).threads if tasks else []
        info = runtime.info
        machine = target.machine()
        waits = session.find_waits(selection, machine)
        snapshot = snapshot._replace(signal=machine.signal(), waits=waits)
        selection = mark_gil_waiters(selection, waits)
        if options.native:
            native = NativeFrames(snapshot, machine, info.address, options.plumbing, options.limit)
            selection = native.add_to(selection, debugger)
        if options.json:
            snapshot = snapshot._replace(identity=identity_of(target.kind, session.inspector))
        if keep_sources or not options.json:
            sources = sources_of(runtime, target, debugger)
            if keep_sources:
                keep_sources(sources)
            states = [thread.state for thread in selection.threads]
            check_sources(runtime, sources, snapshot, _shown(states, options.limit))
            if tasks:
                check_sources(runtime, sources, tasks, _shown(tasks.tasks, options.limit))
    status = _status(snapshot, selection, tasks)
    if options.json:
        more = tasks_json(tasks, hosts, options.limit) if tasks else greenlets_json(greenlets)
        return Result(render_json(info, snapshot, selection, options.limit, more), status)
    texts = [
        StackText(snapshot, sources, style, options.own_code).render(info, selection, options.limit)
    ]
    if tasks:
        texts.append(TaskText(tasks, hosts, sources, style, options.own_code).render(options.limit))
    return Result([*texts, *greenlets_text(greenlets, style)], status)


def read_document(debugger: Debugger, options: argparse.Namespace) -> tuple[Result, Sources]:
    """What --json prints, and the source files with which to show it as text."""
    kept: list[Sources] = []
    return _render(debugger, options, Style(), kept.append), kept[0]


def _execute(debugger: Debugger, options: argparse.Namespace) -> Result:
    if options.output is None:
        return _render(debugger, options, console_style(debugger))
    with OutputFile(options.output) as output:
        result = _render(debugger, options, Style())
        output.write(text.encode() for text in result.texts)
    return Result(status=result.status)


COMMAND = Command(
    name="py-stack",
    summary="Show the Python stack of the selected thread, or of others.",
    usage=(
        "[all | THREAD...] [--native [--plumbing]] [--locals] [--tasks]\n"
        "                [--own-code] [--limit FRAMES] [--json] [-o FILE]"
    ),
    details=(
        "The innermost frame comes first. Equal stacks and recursion are shown once.\n"
        "A blocked thread says what it waits for and who holds that. Deadlocks come first.\n"
        "Quote arguments as in a shell. Write name:2 for a thread whose name looks like\n"
        "a number or `all`."
    ),
    add_options=_add_options,
    execute=_execute,
    check=_check,
)
