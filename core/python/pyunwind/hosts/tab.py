"""Completions, in the form that each debugger's line editor inserts correctly."""

from __future__ import annotations

import os
from typing import Any

from pyunwind.commands import Command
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


def lldb_reply(words: list[str], typed: str) -> object:
    """LLDB inserts text as it is, and does not say whether a quote is open."""
    common = os.path.commonprefix(words)
    if len(words) != 1 and len(common) <= len(typed):
        return {"values": words} if words else True
    text = typed + quoted(common[len(typed) :])
    # For a whole word LLDB rubs out what was typed, and miscounts escapes and wide characters.
    is_plain = quoted(common) == common and typed.isascii()
    is_whole = is_plain and len(words) == 1 and not common.endswith("/")
    return {"completion": text, "mode": "complete" if is_whole else "partial"}
