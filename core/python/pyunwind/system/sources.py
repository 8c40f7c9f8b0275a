"""Source lines. The target chose the file names, so they may name anything."""

from __future__ import annotations

import contextlib
import importlib.util
import os
from typing import Iterator, Mapping, NamedTuple

from pyunwind.model import CodeOutline, Location
from pyunwind.source_match import Match, compare
from pyunwind.source_paths import SourcePaths
from pyunwind.system.origin import Origin
from pyunwind.system.source_files import SourceFile, has_older_bytecode, read_source

MAX_FILE_BYTES = 16 << 20
MAX_TOTAL_BYTES = 256 << 20
MAX_LINE_LENGTH = 200
_LINE_OVERHEAD = 64  # the bytes that Python needs to hold one


class _Text(NamedTuple):
    lines: list[str]
    is_older: bool = False  # than the process, so it is what was loaded
    is_newer: bool = False


class Dump(NamedTuple):
    """A core, which does not say when its process started."""

    path: str | None
    version: str | None

    def predates(self, name: str, file: SourceFile) -> bool:
        """Whether the file, at the name that the process used, was written after it was loaded."""
        with contextlib.suppress(OSError):
            if self.path and file.written > os.stat(self.path).st_mtime:
                return True
        return has_older_bytecode(name, "cpython-" + "".join((self.version or "").split(".")[:2]))


class Sources:
    def __init__(
        self,
        origin: Origin | None = None,
        paths: SourcePaths | None = None,
        dump: Dump | None = None,
    ) -> None:
        """With an origin, names mean what they mean to that process, unless `paths` maps them."""
        self._origin = origin
        self._dump = dump
        self._paths = paths or SourcePaths()
        self._files: dict[str, _Text] = {}
        self._outlines: dict[Location, CodeOutline] = {}
        self._matches: dict[Location, Match] = {}
        self._budget = MAX_TOTAL_BYTES

    def line(self, file: str, number: int | None) -> str | None:
        """The line without its indentation, or None if there is nothing to show."""
        text = (self._line(file, number) or "").strip().replace("\t", " ")
        return _bounded(text) or None

    def indented_line(self, file: str, number: int) -> str | None:
        """None if the file has no such line."""
        text = self._line(file, number)
        return None if text is None else _bounded(text.rstrip().expandtabs(4))

    def line_count(self, file: str) -> int:
        """0 if the file cannot be read."""
        return len(self._text(file).lines)

    def is_newer(self, file: str) -> bool:
        """Whether it was written after the process started."""
        return self._text(file).is_newer

    def needs_check(self, location: Location) -> bool:
        """Whether there is a file, and its age does not show that it is the one that was loaded."""
        if location.kind != "python" or location.line is None or location.line < 1:
            return False
        text = self._text(location.file)
        return bool(text.lines) and not text.is_older

    def add_outlines(self, outlines: Mapping[Location, CodeOutline]) -> None:
        """Give them before asking about changes. They tell most changed lines from the others."""
        self._outlines.update(outlines)

    def has_changed(self, location: Location) -> bool:
        """Whether the file contradicts the code that runs there."""
        return self._match(location) is Match.DIFFERS

    def may_have_changed(self, location: Location) -> bool:
        """Whether the file is newer than the process, and the code does not confirm the line."""
        return self._match(location) is Match.UNKNOWN and self.is_newer(location.file)

    def _match(self, location: Location) -> Match:
        if not self.needs_check(location):
            return Match.AGREES
        place = location._replace(variables=None)
        if place not in self._matches:
            lines = self._text(place.file).lines
            self._matches[place] = compare(lines, place, self._outlines.get(place))
        return self._matches[place]

    def _line(self, file: str, number: int | None) -> str | None:
        if number is None or number < 1:
            return None
        lines = self._text(file).lines
        return lines[number - 1] if number <= len(lines) else None

    def _text(self, file: str) -> _Text:
        if file not in self._files:
            is_made_up = file.startswith("<") and file.endswith(">")
            self._files[file] = _Text([]) if is_made_up else self._load(file)
        return self._files[file]

    def _load(self, file: str) -> _Text:
        origin = self._origin
        name = os.path.join(origin.folder, file) if origin else file
        root = origin.root() if origin else "/"
        own = self._read(root, _absolute(name)) if root else None
        has_own = origin is not None and own is not None  # else the file only has the same name
        copies = (self._read(*place) for place in self._copies(file, name, has_own))
        found = next(filter(None, copies), own)
        if found is None:
            return _Text([])
        try:
            lines = importlib.util.decode_source(found.contents).split("\n")
        except (SyntaxError, LookupError, ValueError):
            return _Text([])
        if not lines[-1]:
            lines.pop()
        self._budget -= _LINE_OVERHEAD * len(lines)
        if self._dump and found is own:
            return _Text(lines, is_newer=self._dump.predates(_absolute(name), found))
        start = origin.loaded_after if origin else None
        if not start or own is None or own.contents != found.contents:  # a copy's age says nothing
            return _Text(lines)
        # The process may have changed its folder since it loaded a relative name.
        is_older = max(own.written, own.moved) < start and os.path.isabs(file)
        return _Text(lines, is_older, is_newer=own.written >= start)

    def _copies(self, file: str, name: str, has_own: bool) -> Iterator[tuple[str, str]]:
        """Roots, each with a name under it, in the order to try."""
        for spelling in dict.fromkeys((file, name)):
            yield from (("/", _absolute(mapped)) for mapped in self._paths.mapped(spelling))
        if (
            not has_own
            and self._paths.sysroot
            and self._paths.sysroot != "/"
            and os.path.isabs(name)
        ):
            yield self._paths.sysroot, name

    def _read(self, root: str, name: str) -> SourceFile | None:
        found = read_source(root, name, min(MAX_FILE_BYTES, self._budget))
        self._budget -= len(found.contents) if found else 0
        return found


def _absolute(name: str) -> str:
    """Unlike abspath, it leaves ".." to be resolved after the links before it."""
    try:
        return name if os.path.isabs(name) else os.path.join(os.getcwd(), name)
    except OSError:  # our folder has been removed
        return ""


def _bounded(text: str) -> str:
    return f"{text[:MAX_LINE_LENGTH]}..." if len(text) > MAX_LINE_LENGTH else text
