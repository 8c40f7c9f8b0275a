"""How frames and threads are spelled in folded files: ours, py-spy's, Austin's and Tachyon's."""

from __future__ import annotations

import re
import sys

from pyunwind.model import Location, file_and_line
from pyunwind.profiles.profile_data import ProfileThread
from pyunwind.text import escape, escape_character

_SYNTAX = " #():"
_ESCAPE = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})")
_LINE = re.compile(r"-?[0-9]{1,10}")
_PARENTHESIS = re.compile(r"[()]")
_SOURCE_FILE = re.compile(r"\.py[cwx]?$|^<(?:string|stdin|frozen .*)>$")
_BINARY_FILE = re.compile(r"\.(?:so[.0-9]{0,20}|dylib|dll|exe|pyd)$|^python[.0-9]*t?$")
_THREAD_ID = re.compile(r"tid:(-?[0-9]{1,20})")
_PY_SPY_THREAD = re.compile(r"thread \(([0-9]{1,20}|0x[0-9A-Fa-f]{1,16})\)(?:: (.*))?")
_AUSTIN_THREAD = re.compile(r"P[0-9]{1,10};T(?:([0-9]{1,10}):)?([0-9a-f]{1,20})")
_AUSTIN_MARKERS = {":GC:": "<GC>", ":INVALID:": "<invalid stack>"}
# What is left of a stack when a line has two numbers, as in the input of a differential graph.
ENDS_IN_A_COUNT = re.compile(r"(?:\)|:[0-9]+)\s+[0-9]+$")


def _escaped(text: str, syntax: str = "") -> str:
    text = escape(_ESCAPE.sub(lambda found: escape_character("\\") + found[0][1:], text))
    for character in f";{syntax}":
        text = text.replace(character, escape_character(character))
    return text


def _character(found: re.Match[str]) -> str:
    code = int(found[0][2:], 16)
    # No writer escapes a letter, so `\x64` is part of a Windows path.
    is_plain = code < 0x100 and chr(code).isprintable() and chr(code) not in f";\\{_SYNTAX}"
    return found[0] if is_plain or code > sys.maxunicode else chr(code)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(_character, text) if "\\" in text else text


def spell_frame(place: Location) -> str:
    """Plainly, unless the name would then be read as another."""
    for syntax in ("", _SYNTAX):
        field = _escaped(place.function, syntax)
        if place.kind == "python" or place.file:
            field += f" ({file_and_line(place._replace(file=_escaped(place.file, syntax)))})"
        if parse_frame(field)[:3] == place[:3] and not ENDS_IN_A_COUNT.search(field[-40:]):
            break
    return field


def spell_thread(thread: ProfileThread) -> str:
    if thread.pid:
        return f"process {thread.pid};{spell_thread(thread._replace(pid=0))}"
    if not thread.name:
        return f"tid:{thread.tid}"
    field = _escaped(thread.name)
    is_plain = not (field.startswith(("#", "process ")) or parse_thread_id(field))
    if is_plain and parse_thread_name(field) == thread.name:
        return field
    return _escaped(thread.name, _SYNTAX)


def _opening(field: str) -> int:
    """Where the ` (` before the file is, or -1. Paths and C++ signatures can hold others."""
    if _LINE.fullmatch(field[:-1].rpartition(":")[2]):
        return field.find(" (")
    depth = 0
    for found in _PARENTHESIS.finditer(field[::-1]):
        depth += 1 if found[0] == ")" else -1
        if depth == 0:
            start = len(field) - found.end() - 1
            return start if field[start : start + 1] == " " else -1
    return -1


def parse_frame(field: str) -> Location:
    field = field.rstrip() if field.startswith(" (") else field.strip()  # a name can be empty
    start = _opening(field) if field.endswith(")") else -1
    if start >= 0:  # function (file:line), or function (file)
        function, place = _unescaped(field[:start]), field[start + 2 : -1]
        file, colon, line = place.rpartition(":")
        if colon and _LINE.fullmatch(line):
            return Location(function, _unescaped(file), int(line))
        is_python = not place or place.endswith(">") or _SOURCE_FILE.search(place)
        return Location(function, _unescaped(place), None, "python" if is_python else "native")
    parts = field.rsplit(":", 2)
    if len(parts) == 3 and _LINE.fullmatch(parts[2]):  # file:function:line
        return Location(parts[1], parts[0], int(parts[2]) if int(parts[2]) > 0 else None)
    name = _AUSTIN_MARKERS.get(field) or _unescaped(field)
    is_task = name.startswith(("<task>", "<task "))
    return Location(name, "", None, "gc" if name == "<GC>" else "task" if is_task else "native")


def parse_thread_id(field: str) -> ProfileThread | None:
    """A thread in a spelling that cannot be a frame's."""
    field = field.strip()
    if found := _THREAD_ID.fullmatch(field):
        return ProfileThread(int(found[1]), 0, None, False)
    if found := _PY_SPY_THREAD.fullmatch(field):
        tid = int(found[1], 16 if "x" in found[1] else 10)
        return ProfileThread(tid, 0, found[2] or None, found[2] == "MainThread")
    return None


def parse_austin_thread(two_fields: str) -> ProfileThread | None:
    if found := _AUSTIN_THREAD.fullmatch(two_fields):
        tid = int(found[2], 10 if found[2].isdigit() else 16)
        return ProfileThread(tid, int(found[1] or 0), None, two_fields.startswith(f"P{tid};"))
    return None


def parse_thread_name(field: str) -> str | None:
    """None if the field is a frame. `Thread-1 (work)` only looks like one."""
    place = parse_frame(field)
    is_frame = _SOURCE_FILE.search(place.file) or _BINARY_FILE.search(place.file)
    if is_frame or place.line is not None:
        return None
    return _unescaped(field.strip())
