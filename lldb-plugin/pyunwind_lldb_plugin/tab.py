"""Completions, in the form that LLDB's line editor inserts correctly."""

from __future__ import annotations

import os

from pyunwind.commands.quoting import quoted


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
