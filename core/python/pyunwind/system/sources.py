"""Source lines. The target chose the file names, so they may name anything."""

from __future__ import annotations

import codecs
import os
import tokenize
from typing import NamedTuple

from pyunwind.system import procfs
from pyunwind.system.regular_files import open_regular

MAX_FILE_BYTES = 16 << 20
MAX_TOTAL_BYTES = 256 << 20
MAX_LINE_LENGTH = 200
_LINE_OVERHEAD = 48  # the bytes that Python needs to hold one


class Sources:
    def __init__(self, pid: int | None = None, folder: str = "") -> None:
        """With the pid of a local process, names mean what they mean to that process.

        Otherwise relative names start at `folder`.
        """
        self._folder = folder
        self._proc = f"/proc/{pid}" if pid and os.path.isdir(f"/proc/{pid}/root") else None
        self._files: dict[str, tuple[list[bytes], str]] = {}
        self._budget = MAX_TOTAL_BYTES

    def line(self, file: str, number: int | None) -> str | None:
        """The line without its indentation, or None if there is nothing to show."""
        text = (self._text(file, number) or "").strip().replace("\t", " ")
        return _bounded(text) or None

    def indented_line(self, file: str, number: int) -> str | None:
        """None if the file has no such line."""
        text = self._text(file, number)
        return None if text is None else _bounded(text.rstrip().expandtabs(4))

    def _text(self, file: str, number: int | None) -> str | None:
        if number is None or number < 1 or (file.startswith("<") and file.endswith(">")):
            return None
        if file not in self._files:
            lines = self._read(file).splitlines()  # unlike str's, this ignores form feeds
            self._budget -= _LINE_OVERHEAD * len(lines)
            self._files[file] = lines, _encoding(lines)
        lines, encoding = self._files[file]
        if number > len(lines):
            return None
        try:
            return lines[number - 1].decode(encoding, "backslashreplace")
        except (LookupError, ValueError):  # the cookie names a codec that is not for text
            return None

    def _read(self, file: str) -> bytes:
        if self._proc:
            file = f"{self._proc}/{'root' if os.path.isabs(file) else 'cwd'}/{file}"
        else:
            file = os.path.join(self._folder, file)
        try:
            with open_regular(file) as stream:
                size = os.fstat(stream.fileno()).st_size
                if size > min(MAX_FILE_BYTES, self._budget):
                    return b""
                self._budget -= size
                return stream.read(size) or b""
        except (OSError, ValueError):
            return b""


class Origin(NamedTuple):
    """A local process, whose sources may be wanted after it has gone."""

    pid: int
    started: int | None
    folder: str

    @classmethod
    def of(cls, pid: int) -> Origin:
        try:
            return cls(pid, procfs.start_time(pid), os.readlink(f"/proc/{pid}/cwd"))
        except OSError:
            return cls(pid, None, "")

    def sources(self) -> Sources:
        is_alive = self.started and self.started == procfs.start_time(self.pid)  # ids are reused
        return Sources(self.pid if is_alive else None, self.folder)


def _bounded(text: str) -> str:
    return f"{text[:MAX_LINE_LENGTH]}..." if len(text) > MAX_LINE_LENGTH else text


def _encoding(lines: list[bytes]) -> str:
    if lines and lines[0].startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    # Python accepts other text on the cookie's line, but tokenize refuses some of it.
    head = (line.decode("ascii", "ignore").encode() + b"\n" for line in lines[:2])
    try:
        return tokenize.detect_encoding(head.__next__)[0]
    except (SyntaxError, LookupError, ValueError):
        return "utf-8"
