"""A place as the user names it, and the code that it means."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple

from pyunwind.binding.bytecode import Bytecode, Code, find_codes
from pyunwind.binding.runtime import Runtime
from pyunwind.errors import CommandError

_NAME = re.compile(r"(?:(?:[^\W\d]\w*|<\w+>)(?:\.|$))+(?<!\.)")
_MOST_NAMED = 3


class Site(NamedTuple):
    """A line of one code object."""

    code: Code
    bytecode: Bytecode
    line: int
    entries: dict[int, int]  # as from `Bytecode.entries`


class CodePlace(NamedTuple):
    text: str
    file: str | None
    line: int | None
    function: str | None

    @classmethod
    def parse(cls, text: str) -> CodePlace:
        path, _, last = text.rpartition(":")
        file = posixpath.normpath(path) if path else None
        if path.startswith(("./", "../")):  # to tell one's own app.py from Flask's
            file = posixpath.abspath(path)
        if file and re.fullmatch(r"0*[1-9][0-9]{0,8}", last):
            return cls(text, file, int(last), None)
        if _NAME.fullmatch(last) and not last.endswith(".py") and "\0" not in text:
            return cls(text, file, None, last)
        raise CommandError(
            f"`{text}` is neither FILE:LINE nor a function.\n"
            "Write it like app.py:12, Order.total or app.py:total."
        )

    def find(self, runtime: Runtime, root: int = 0) -> list[Code]:
        """The function's code, or for a line all of its file's. By default in the whole process."""
        file_end = posixpath.basename(self.file or "")
        codes = find_codes(runtime, root, file_end, (self.function or "").rpartition(".")[2])
        return [code for code in codes if self._is_in_file(code) and self._has_name(code)]

    def check_unambiguous(self, codes: list[Code]) -> None:
        """One name may have several code objects, as a property's getter and setter do."""
        names = sorted({f"{c.file}:{self.line or c.name}" for c in codes})
        if len(names) > 1:
            more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
            raise CommandError(
                f"`{self.text}` fits {', '.join(names[:_MOST_NAMED])}{more}.\n"
                "Give more of the path, or of the name."
            )

    def sites(self, runtime: Runtime, codes: list[Code]) -> list[Site]:
        """A line without code gives way to the next that has some."""
        sites: list[Site] = []
        for code in sorted(codes, key=lambda each: each.first_line):
            if self.line is None:
                sites += _first_site(runtime, code)
            elif code.last_line >= self.line and all(code.first_line <= s.line for s in sites):
                sites += _site_from(runtime, code, self.line)
        nearest = min((site.line for site in sites), default=0)
        return [site for site in sites if self.line is None or site.line == nearest]

    def _is_in_file(self, code: Code) -> bool:
        """A script's code may have only the relative path by which it was started."""
        ours, theirs = self.file or "", posixpath.normpath(code.file)
        return not ours or f"/{theirs}".endswith(f"/{ours}") or ours.endswith(f"/{theirs}")

    def _has_name(self, code: Code) -> bool:
        if self.function is None:
            return True
        spellings = (code.name, code.name.replace(".<locals>", ""))
        is_named = any(f".{name}".endswith(f".{self.function}") for name in spellings)
        return is_named and (code.is_function or code.name == "<module>")


def _first_site(runtime: Runtime, code: Code) -> list[Site]:
    bytecode = Bytecode(runtime, code.address)
    entries = bytecode.entries(runtime, None)
    return [Site(code, bytecode, bytecode.line(unit) or 0, entries) for unit in entries]


def _site_from(runtime: Runtime, code: Code, first: int) -> list[Site]:
    bytecode = Bytecode(runtime, code.address)
    while line := bytecode.next_line(first):
        if entries := bytecode.entries(runtime, line):
            return [Site(code, bytecode, line, entries)]
        first = line + 1
    return []
