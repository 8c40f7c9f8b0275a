"""Cuts and wraps text to a number of terminal columns. The text is already escaped."""

from __future__ import annotations

import collections
import re
from typing import Iterable, Iterator

from pyunwind.text import display_width

GAP = "..."
_FROZEN = re.compile(r"<frozen .*\.(\w+)>")
_MAX_FOLDERS = 64  # how many of a path's last folders a short form can draw on


def _head(text: str, width: int) -> str:
    used = 0
    for index, character in enumerate(text):
        used += display_width(character)
        if used > width:
            return text[:index]
    return text


def pad(text: str, width: int) -> str:
    return " " * (width - display_width(text))


def cut_end(text: str, width: int) -> str:
    return text if display_width(text) <= width else _head(text, width - len(GAP)) + GAP


def cut_middle(text: str, width: int) -> str:
    if display_width(text) <= width:
        return text
    start = _head(text, (width - len(GAP)) // 2)
    end = _head(text[::-1], width - len(GAP) - display_width(start))[::-1]
    return f"{start}{GAP}{end}"


def pieces(text: str, width: int) -> Iterator[str]:
    done = 0
    while done < len(text):
        piece = _head(text[done : done + 4 * width], width)
        done += len(piece)
        yield piece


def wrap(text: str, width: int) -> list[str]:
    lines: list[str] = []
    for word in text.split(" "):
        if lines and display_width(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines += pieces(word, width)
    return lines


class ShortPaths:
    """Leaves folders out of a path, but only so that it fits no other file of a set."""

    def __init__(self, files: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = collections.defaultdict(list)
        for file in set(files):
            self._by_name[file.rpartition("/")[2]].append(file)
        self._counted: set[str] = set()
        # How many files have each ending, and each folder and name.
        self._endings: collections.Counter[str] = collections.Counter()
        self._folders: collections.Counter[tuple[str, str]] = collections.Counter()

    def forms(self, file: str) -> list[str]:
        """The whole path, then ever shorter ones."""
        *folders, name = file.split("/")
        self._count(name)
        endings = [ending for ending in _endings(file) if self._endings[ending] <= 1]
        candidates = [f"{GAP}/{ending}" for ending in reversed(endings)]
        if name not in endings:
            candidates += [
                f"{GAP}/{folder}/{GAP}/{name}"
                for folder in reversed(folders[1:-1][-_MAX_FOLDERS:])
                if self._folders[folder, name] == 1
            ]
        if not folders and (frozen := _FROZEN.fullmatch(file)):
            tail = f"{frozen[1]}>"
            if sum(other.endswith(tail) for other in self._by_name) == 1:
                candidates.append(f"<{GAP}{tail}")
        forms = [file]
        for candidate in candidates:
            if display_width(candidate) < display_width(forms[-1]):
                forms.append(candidate)
        return forms

    def ending(self, file: str) -> str:
        """The fewest last parts of the path that no other file has, or else all of it."""
        self._count(file.rpartition("/")[2])
        return next((ending for ending in _endings(file) if self._endings[ending] <= 1), file)

    def _count(self, name: str) -> None:
        if name not in self._counted:
            self._counted.add(name)
            for file in self._by_name[name]:
                self._endings.update({file, *_endings(file)})
                self._folders.update({(folder, name) for folder in file.split("/")[:-1]})


def _endings(file: str) -> list[str]:
    """Shortest first, and without the whole path."""
    parts = file.rsplit("/", _MAX_FOLDERS)
    return ["/".join(parts[start:]) for start in reversed(range(1, len(parts)))]
