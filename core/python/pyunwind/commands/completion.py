"""What can follow on a command's line. It is all derived from the command's own parser."""

from __future__ import annotations

import argparse
import itertools
import os
from typing import Any, Iterable, NamedTuple, Sequence

from pyunwind.commands.command import Command, console_style
from pyunwind.commands.place_names import breakpoint_numbers, complete_place
from pyunwind.commands.variable_names import complete_name
from pyunwind.debugger import Debugger
from pyunwind.session.frame_selection import FrameSelector
from pyunwind.session.inferior import open_session
from pyunwind.threads.selection import word_for_name

_MOST_FILES = 10_000


class Value(NamedTuple):
    """What an option or an argument takes."""

    words: Sequence[str] = ()
    is_file: bool = False
    is_thread: bool = False
    is_frame: bool = False
    is_expression: bool = False
    is_place: bool = False
    is_breakpoint: bool = False


def _value(action: argparse.Action) -> Value | None:
    """A metavar names the kind, and may add literal words, as in `HZ|max`."""
    if action.nargs == 0:
        return None
    kinds = str(action.metavar).split("|")
    words = [*map(str, action.choices or ()), *filter(str.islower, kinds)]
    is_frame = kinds[:2] == ["N", "FUNCTION"]
    return Value(
        words,
        is_file="FILE" in kinds,
        is_thread="THREAD" in kinds,
        is_frame=is_frame,
        is_expression="EXPRESSION" in kinds,
        is_place="FILE:LINE" in kinds,
        is_breakpoint=kinds == ["N", "all"],
    )


def options_of(command: Command[Any]) -> dict[str, Value | None]:
    """Each spelling of each option, and what it takes."""
    return {name: _value(each) for each in command.actions() for name in each.option_strings}


def letters_of(command: Command[Any]) -> dict[str, str]:
    """The letter of each long option that has one."""
    spellings = (action.option_strings for action in command.actions())
    return {names[-1]: names[0][1:] for names in spellings if len(names) > 1}


def argument_of(command: Command[Any], index: int) -> Value | None:
    """What the command takes as its argument of that index, options apart."""
    arguments = [action for action in command.actions() if not action.option_strings]
    for position, action in enumerate(arguments):
        if position == index or action.nargs in ("*", "+") or action.metavar == "EXPRESSION":
            return _value(action)
    return None


def complete(
    command: Command[Any], debugger: Debugger, before: Sequence[str], word: str
) -> list[str]:
    """The words, unquoted, that start with `word` and can follow the words `before`."""
    options = options_of(command)
    pending, arguments, thread, frame = None, 0, None, None
    for earlier in before:
        if pending is not None:
            thread = earlier if pending.is_thread else thread
            frame = earlier if pending.is_frame else frame
            pending = None
        elif earlier == "--":
            options = {}
        elif options and earlier.startswith("-"):
            pending = options.get(earlier)
        else:
            arguments += 1
    if pending is not None:
        return complete_value(pending, debugger, word, thread)
    name, equals, start = word.partition("=")
    if equals and name in options:
        values = complete_value(options[name], debugger, start, thread)
        return [f"{name}={each}" for each in values]
    argument = argument_of(command, arguments)
    if options and (word.startswith("-") or argument in (None, Value([]))):
        return sorted(name for name in options if name.startswith(word))
    return complete_value(argument, debugger, word, thread, frame)


def complete_value(
    value: Value | None,
    debugger: Debugger,
    word: str,
    thread: str | None = None,
    frame: str | None = None,
) -> list[str]:
    """Never raises: what cannot be read is not offered. The last two are the options' values."""
    if value is None:
        return []
    found = list(value.words)
    try:
        if value.is_file:
            found.extend(_files(word))
        if value.is_thread:
            found.extend(_threads(debugger, word))
        if value.is_frame:
            found.extend(_functions(debugger, word, thread))
        if value.is_expression:
            found.extend(complete_name(debugger, word, thread, frame))
        if value.is_place:
            found.extend(complete_place(debugger, word))
        if value.is_breakpoint:
            found.extend(breakpoint_numbers(debugger))
    except (Exception, KeyboardInterrupt):
        pass  # `found` keeps what came before the failure
    style = console_style(debugger)
    # Nothing may reach the line that steers a terminal, or that a debugger would not hand back as
    # it is: both trim a line, and LLDB runs what stands between backticks.
    return sorted(
        each
        for each in set(found)
        if each.startswith(word) and style.plain(each) == each.rstrip() and "`" not in each
    )


def _files(word: str) -> Iterable[str]:
    """A folder's name ends in a slash."""
    start = os.path.basename(word)
    folder = word[: len(word) - len(start)]
    with os.scandir(os.path.expanduser(folder) or ".") as entries:
        matches = (entry for entry in entries if entry.name.startswith(start))
        for entry in itertools.islice(matches, _MOST_FILES):
            if start or not entry.name.startswith("."):
                yield folder + entry.name + ("/" if os.path.isdir(entry) else "")


def _threads(debugger: Debugger, word: str) -> Iterable[str]:
    yield "all"
    with debugger.target() as target:
        yield from (str(thread.number) for thread in target.threads())
        with open_session(target, debugger) as session:
            names = [state.name for state in session.inspector.threads]
    for name in names:
        if name is not None:
            yield f"name:{name}" if word.startswith("name:") else word_for_name(name)


def _functions(debugger: Debugger, word: str, thread: str | None) -> list[str]:
    """Those on the thread's stack. A name's last part is offered if no whole name fits."""
    with debugger.target() as target, open_session(target, debugger) as session:
        names = FrameSelector(session, target, debugger, thread).functions()
    fitting = [name for name in names if name.startswith(word)]
    return fitting or [name.rpartition(".")[2] for name in names]
