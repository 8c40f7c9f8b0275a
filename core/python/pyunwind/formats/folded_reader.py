"""Reads folded stacks, as we, other profilers and editors save them."""

from __future__ import annotations

import collections
import io
import json
import re
from typing import BinaryIO, Callable, Iterator

from pyunwind.formats import folded_names as names
from pyunwind.model import Location
from pyunwind.profiles.profile_data import NO_PARENT, Profile, ProfileThread

MAX_LINE = 64 << 20  # characters
MAX_FRAMES = 1 << 21  # in one line
MAX_MEMORY = 1 << 30  # roughly, in bytes
_ENTRY_BYTES = 200
_CACHED_TEXT = 16 << 20
_LINES_BETWEEN_POLLS = 1024
_MAX_COMMAND_LINES = 1000

_PADDING = " \t\n\ufeff\x1a"  # files that were joined have marks inside; DOS ends one with ^Z
_COUNT = re.compile(r"([0-9]{1,18})(?:\.0+)?")
_AUSTIN_FULL_COUNT = re.compile(r"([0-9]{1,18}),[01],-?[0-9]+")
_AUSTIN_HEADER = re.compile(r"# (austin|interval|mode): (\S{1,18})")
_PROCESS = re.compile(r"process ([1-9][0-9]{0,9});")
# py-spy quotes a command line as it is, with its semicolons and newlines.
_PY_SPY_PROCESS = re.compile(r'process ([0-9]{1,10}):"')
_PY_SPY_PROCESS_END = re.compile(r'"(?:;.*)? [0-9]+$')
_CONTROL = re.compile("[\0-\x08\x0e-\x1f]")


class NotFolded(ValueError):
    """The cause, to follow a colon."""

    def __init__(self, cause: str, is_foreign: bool = False) -> None:
        super().__init__(cause)
        self.is_foreign = is_foreign


class _Reader:
    def __init__(self, text: io.TextIOWrapper, poll: Callable[[], None]) -> None:
        self._text = text
        self._poll = poll
        self._number = 0
        self._is_ended = True  # the latest line has its newline
        self._has_stacks = False  # something rules out a mere list of words and numbers
        self._header: dict[str, str] = {}
        self._fields: dict[str, int] = {}
        self._name_bytes = 0
        self._places: dict[Location, int] = {}
        self._is_python: list[bool] = []  # of each place
        self._nodes: dict[tuple[int, int], int] = {}
        self._threads: dict[ProfileThread, int] = {}
        self._counts: collections.Counter[tuple[int, int]] = collections.Counter()

    def read(self) -> Profile:
        # Austin writes a line for each sample, so most of its stacks were seen before.
        seen: dict[str, tuple[int, int]] = {}
        seen_text = 0
        for line in self._records():
            stack, samples = self._split(line)
            if not samples:
                continue
            if stack not in seen:
                seen_text += len(stack) + _ENTRY_BYTES
                if seen_text > _CACHED_TEXT:
                    seen, seen_text = {}, 0
                seen[stack] = self._add(stack)
            self._counts[seen[stack]] += samples
        return self._profile()

    def _fault(self, problem: str) -> NotFolded:
        is_foreign = not (self._has_stacks or self._header)
        return NotFolded(f"line {self._number} {problem}", is_foreign)

    def _lines(self) -> Iterator[str]:
        while True:
            try:
                line = self._text.readline(MAX_LINE + 1)
            except UnicodeError:
                cause = f"its {self._text.encoding} text is cut short or damaged"
                raise NotFolded(cause, is_foreign=not self._has_stacks) from None
            if not line:
                return
            self._number += 1
            self._is_ended = line.endswith("\n")
            if self._number % _LINES_BETWEEN_POLLS == 0:
                self._poll()
            if len(line) > MAX_LINE:
                raise self._fault(f"is longer than {MAX_LINE >> 20} MiB")
            yield line.replace("\xa0", " ").strip(_PADDING)  # as pasted from a web page

    def _records(self) -> Iterator[str]:
        lines = self._lines()
        for line in lines:
            if _PY_SPY_PROCESS.match(line):
                for _ in range(_MAX_COMMAND_LINES):
                    if _PY_SPY_PROCESS_END.search(line[line.rfind('"') :]) or len(line) > MAX_LINE:
                        break
                    line += f" {next(lines, '')}"
            if not line.startswith("#"):
                if line:
                    yield line
            elif (found := _AUSTIN_HEADER.fullmatch(line)) and (
                self._header or found[1] == "austin"
            ):
                self._header[found[1]] = found[2]
                if found[2] == "memory":
                    raise ValueError("it is Austin's profile of memory, not of time")

    def _split(self, line: str) -> tuple[str, int]:
        *rest, last = line.rsplit(None, 1) or [""]
        found = _COUNT.fullmatch(last) or (self._header and _AUSTIN_FULL_COUNT.fullmatch(last))
        if found:
            return "".join(rest), int(found[1])
        if _CONTROL.search(line):
            raise self._fault("holds binary data")
        self._has_stacks |= any(names.parse_frame(each).line for each in line.split(";", 4)[:4])
        if self._has_stacks and not self._is_ended:
            raise NotFolded(f"it is cut short, in line {self._number}")
        raise self._fault(f"ends in {last[-40:]!r}, not in a count of samples")

    def _add(self, stack: str) -> tuple[int, int]:
        """The stack's thread and node."""
        if names.ENDS_IN_A_COUNT.search(stack[-40:]):
            raise NotFolded(f"line {self._number} ends in two numbers, not in one count")
        if stack.count(";") > MAX_FRAMES:
            raise NotFolded(f"line {self._number} has over {MAX_FRAMES:,} frames")
        process = _PROCESS.match(stack)
        thread, places = self._thread_and_places(stack[process.end() :] if process else stack)
        if process:
            thread = thread._replace(pid=int(process[1]))
        self._has_stacks |= ";" in stack or any(self._is_python[place] for place in places)
        nodes, node = self._nodes, NO_PARENT
        for place in places:
            node = nodes.setdefault((node, place), len(nodes))
        if thread not in self._threads:
            self._name_bytes += len(thread.name or "") + _ENTRY_BYTES
        self._check_memory()
        return self._threads.setdefault(thread, len(self._threads)), node

    def _thread_and_places(self, stack: str) -> tuple[ProfileThread, list[int]]:
        thread = ProfileThread(0, 0, None, False)
        if process := _PY_SPY_PROCESS.match(stack):
            thread = thread._replace(tid=int(process[1]))
            stack = stack.rpartition('";')[2] if not stack.endswith('"') else ""
        fields = stack.split(";") if stack else []
        if not fields:
            return thread, []
        if known := names.parse_thread_id(fields[0]):
            return known, self._places_of(fields[1:])
        if known := names.parse_austin_thread(";".join(fields[:2])):
            return known, self._places_of(fields[2:])
        places = self._places_of(fields[1:])
        name = names.parse_thread_name(fields[0])
        # Among frames that are bare names, as from perf, a first name is no different.
        if name is not None and any(self._is_python[place] for place in places):
            return ProfileThread(0, 0, name or None, name == "MainThread"), places
        return thread, self._places_of(fields[:1]) + places

    def _places_of(self, fields: list[str]) -> list[int]:
        known = self._fields
        return [known[field] if field in known else self._add_field(field) for field in fields]

    def _add_field(self, field: str) -> int:
        if "\0" in field:
            raise self._fault("holds binary data")
        place = names.parse_frame(field)
        index = self._fields[field] = self._places.setdefault(place, len(self._places))
        if index == len(self._is_python):
            self._is_python.append(place.kind != "native")
        self._name_bytes += 2 * (len(field) + _ENTRY_BYTES)
        self._check_memory()
        return index

    def _check_memory(self) -> None:
        if self._name_bytes + _ENTRY_BYTES * (len(self._nodes) + len(self._counts)) > MAX_MEMORY:
            raise NotFolded(f"its stacks need over {MAX_MEMORY >> 20} MiB, by line {self._number}")

    def _profile(self) -> Profile:
        counts = [(*key, samples) for key, samples in self._counts.items() if key[1] != NO_PARENT]
        if not counts:
            raise NotFolded("it holds no samples")
        if not self._has_stacks:
            raise NotFolded("no line of it is a stack", is_foreign=True)
        profile = Profile(list(self._places), list(self._nodes), list(self._threads), counts)
        found = _COUNT.fullmatch(self._header.get("interval", ""))
        if not (found and (interval := int(found[1]))):
            return profile
        # Austin's figures are microseconds.
        return profile._replace(
            counts=[
                (thread, node, max(round(time / interval), 1)) for thread, node, time in counts
            ],
            interval=interval / 1e6,
            mode="cpu" if self._header.get("mode") == "cpu" else "wall",
        )


def read(stream: BinaryIO, poll: Callable[[], None]) -> Profile:
    """Closes the stream. Calls `poll` now and then, which can raise to end the reading."""
    encoding = json.detect_encoding(stream.read(4))
    stream.seek(0)
    with io.TextIOWrapper(stream, encoding, "surrogateescape") as text:
        return _Reader(text, poll).read()
