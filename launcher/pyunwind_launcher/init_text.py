"""Puts the loading line into an init file's bytes, and takes it out again.

The comment above the line records what else was changed, so that removal can undo that too.
"""

from __future__ import annotations

import os
import re

_MARK = b"# Added by `pyunwind setup`"
_MADE_FILE = b", which made this file"
_ENDED_LINE = b", which also ended the line above"
_LOADS = (
    rb"[ \t]*(?:source|command +script +import)[ \t][^\r\n]*pyunwind_(?:gdb|lldb)\.py[\"']?[ \t]*"
)
# The line may have been deleted by hand, and an editor may have changed the line ends.
_OURS = re.compile(
    b"^" + re.escape(_MARK) + rb"(?P<note>[^\r\n]*)\.(?:\r?\n|\Z)(?:" + _LOADS + rb"(?:\r?\n|\Z))?",
    re.MULTILINE,
)
_ANY_LINE = re.compile(rb"^" + _LOADS + rb"(?=\r?$)", re.MULTILINE)
_GDB_SCRIPT = re.compile(rb"(?:python|py|guile|gu)$|document\s")
_GDB_BLOCK = re.compile(rb"(?:define|if|while|commands)\b")


def _is_left_open(text: bytes) -> bool:
    """Whether a new last line would be taken for part of a block. GDB accepts a missing `end`."""
    depth, in_script = 0, False
    for line in map(bytes.strip, text.splitlines()):
        if line == b"end":
            depth, in_script = max(0, depth - 1), False
        elif not in_script:
            in_script = bool(_GDB_SCRIPT.match(line))
            depth += in_script or bool(_GDB_BLOCK.match(line))
    return depth > 0 or bool(re.search(rb"\\(?:\r?\n)?\Z", text))


def without_line(text: bytes | None) -> bytes | None:
    """None stands for no file."""
    if text is None:
        return None
    made_file = False
    while match := _OURS.search(text):
        before, after = text[: match.start()], text[match.end() :]
        made_file |= match["note"] == _MADE_FILE
        if match["note"] == _ENDED_LINE and not after:
            ending = b"\r\n" if match[0].endswith(b"\r\n") else b"\n"
            before = before[: -len(ending)] if before.endswith(ending) else before
        text = before + after
    return None if made_file and not text else text


def loads_plugin(text: bytes | None) -> bool:
    return bool(_ANY_LINE.search(text or b""))


def loaded_scripts(text: bytes) -> list[str]:
    """The last word of each loading line, which is the whole path unless that has a blank."""
    return [os.fsdecode(line.split()[-1].strip(b"\"'")) for line in _ANY_LINE.findall(text)]


def with_line(text: bytes | None, line: bytes, kind: str) -> bytes:
    """In GDB it goes last, since GDB skips what follows an error, such as a tree that is gone.

    LLDB skips nothing, and many of its commands take the lines after them, so there it goes first.
    """
    ours = list(_OURS.finditer(text or b""))
    if text and len(ours) == 1 and (old := _ANY_LINE.search(text, *ours[0].span())):
        return text[: old.start()] + line + text[old.end() :]
    bare = without_line(text)
    own = bare or b""
    if loads_plugin(own):
        return own
    newline = b"\r\n" if b"\r\n" in own else b"\n"

    def block(note: bytes) -> bytes:
        return _MARK + note + b"." + newline + line + newline

    if own and (kind == "lldb" or _is_left_open(own)):
        return block(b"") + own
    if own and not own.endswith(b"\n"):
        return own + newline + block(_ENDED_LINE)
    return own + block(_MADE_FILE if bare is None else b"")
