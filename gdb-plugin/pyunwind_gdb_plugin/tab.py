"""Completions, in the form that GDB's line editor inserts correctly."""

from __future__ import annotations

from typing import Any

from pyunwind.commands.command import Command
from pyunwind.commands.completion import complete
from pyunwind.commands.quoting import quoted, read_unfinished
from pyunwind.debugger import Debugger


def gdb_matches(command: Command[Any], debugger: Debugger, text: str, tail: str) -> list[str]:
    """Each replaces `tail`, which GDB starts after any punctuation, such as a dash or a slash."""
    line = read_unfinished(text)
    if line is None:
        return []
    words = complete(command, debugger, line.before, line.word)
    matches = [tail + quoted(word[len(line.word) :], line.quote) for word in words]
    if len(matches) != 1:
        return matches
    # After a lone match GDB adds a blank, or a quote of its own guessing. A twin prevents that.
    if words[0].endswith("/"):
        return [matches[0], f"{matches[0]}./"]
    closed = matches[0] + line.quote
    return [f"{closed} ", f"{closed}  "] if "'" in text or '"' in text else [closed]
