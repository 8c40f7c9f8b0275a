"""Reads the documents of `py-stack --json` from the joined output of many processes."""

from __future__ import annotations

import json
import re
from typing import Any, Iterable, Iterator

from pyunwind.threads.stack_groups import Frames, StackGroups

# Neither can match inside a string, where a quote has a backslash.
_START = re.compile(r'\{"schema": ?\d')
_FRAMES = re.compile(r'"frames": ?(?=\[)')
# `mpirun --tag-output` puts this before each piece that it forwards, even amid a line.
_TAG = re.compile(r"(\[\d+,\d+\]<std(?:out|err)>:)")
_CACHE_CHARACTERS = 1 << 26

_CUT = "the document is cut short or damaged"
_FOREIGN = "it is not from `pyunwind stack --json`"
MIXED = "the output of several processes is mixed"


def _untagged(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each line with its number, and joined again if Open MPI has cut it into tagged pieces."""
    pending: dict[str, tuple[int, list[str]]] = {}
    for number, line in enumerate(lines, 1):
        if not _TAG.match(line):
            yield number, line
            continue
        parts = _TAG.split(line)
        for tag, piece in zip(parts[1::2], parts[2::2]):
            pending.setdefault(tag, (number, []))[1].append(piece)
            if piece.endswith("\n"):
                first, pieces = pending.pop(tag)
                yield first, "".join(pieces)
    yield from ((first, "".join(pieces)) for first, pieces in pending.values())


class DocumentReader:
    def __init__(self, groups: StackGroups) -> None:
        self.documents = 0
        self.skipped: list[tuple[int, str]] = []  # a line, and the reason
        self._groups = groups
        self._known: dict[str, Frames] = {}
        self._room = _CACHE_CHARACTERS
        self._decoder = json.JSONDecoder()

    def read(self, name: str, lines: Iterable[str]) -> None:
        """A document that starts amid another may just follow a process that died. But if the
        other's end turns up, they were mixed, and one's start with another's end can be valid JSON.
        So all that comes in between waits in `doubtful`."""
        doubtful: list[tuple[int, str]] = []
        unfinished = 0
        for number, line in _untagged(lines):
            starts = [match.start() for match in _START.finditer(line)]
            if unfinished and not starts and line.rstrip().endswith("]}"):
                unfinished -= 1
                self.skipped += [(at, MIXED) for at, _ in [*doubtful, (number, line)]]
                doubtful.clear()
                continue
            # What comes before a document is a launcher's label, unless it is a part of another.
            if not starts or '"' in line[: starts[0]]:
                starts.insert(0, 0)
            texts = [line[a:b].strip() for a, b in zip(starts, [*starts[1:], len(line)])]
            unfinished += len(texts) - 1
            for text in filter(None, texts):
                if unfinished:
                    doubtful.append((number, text))
                else:
                    self._add(name, number, text)
        for number, text in doubtful:
            self._add(name, number, text)

    def _add(self, name: str, number: int, text: str) -> None:
        try:
            self._groups.add(self._parse(text), f"{name}:{number}")
            self.documents += 1
        except (json.JSONDecodeError, RecursionError, IndexError):
            self.skipped.append((number, _CUT if _START.match(text) else _FOREIGN))
        except ValueError as error:
            self.skipped.append((number, f"{_FOREIGN}: {error}"))

    def _parse(self, text: str) -> dict[str, Any]:
        """Frames are most of the text, and most lists of them repeat, so each is decoded once.
        A NaN holds its place while the rest is decoded."""
        rest, lists, done = [], [], 0
        while match := _FRAMES.search(text, done):
            rest.append(text[done : match.end()])
            frames, done = self._frames(text, match.end())
            lists.append(frames)
        lists.reverse()
        document = json.loads(
            "NaN".join([*rest, text[done:]]), parse_constant=lambda _: lists.pop()
        )
        if not isinstance(document, dict):
            raise ValueError("it is no object")
        return document

    def _frames(self, text: str, start: int) -> tuple[Frames, int]:
        """Also returns the list's end."""
        end = text.find("]}", start) + 1  # a guess: a wrong one gives no text that is known
        frames = self._known.get(text[start:end])
        if frames is None:
            items, end = self._decoder.raw_decode(text, start)
            frames = self._groups.frames(items)
            if end - start <= self._room:
                self._room -= end - start
                self._known[text[start:end]] = frames
        return frames, end
