"""What can complete py-break's arguments."""

from __future__ import annotations

from typing import Iterator

from pyunwind.binding.bytecode import find_codes
from pyunwind.breakpoints.breakpoint_list import breakpoints_of
from pyunwind.breakpoints.raise_breakpoints import raise_breakpoints_of
from pyunwind.debugger import Debugger
from pyunwind.session.inferior import open_session


def breakpoint_numbers(debugger: Debugger) -> list[str]:
    table = debugger.traps()
    points = [*breakpoints_of(table).points, *raise_breakpoints_of(table).points]
    return [str(point.number) for point in points]


def complete_place(debugger: Debugger, word: str) -> Iterator[str]:
    """Loaded files and functions, by any of their last parts. After `FILE:`, its functions."""
    file, colon, _ = word.rpartition(":")
    with debugger.target() as target, open_session(target, debugger) as session:
        codes = find_codes(session.runtime, file_end=file)
    for name in {code.name for code in codes if code.is_function and not code.name.endswith(">")}:
        yield from (file + colon + end for end in _ends(name, ".") if "<" not in end)
    for path in () if colon else {code.file for code in codes}:
        ends = _ends(path, "/")
        yield from (f"{end}:" for end in (ends if "/" in word else ends[-1:]))


def _ends(text: str, separator: str) -> list[str]:
    parts = text.split(separator)
    return [separator.join(parts[first:]) for first in range(len(parts))]
