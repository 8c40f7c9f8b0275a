"""What GDB tells only as text: the commands that ask, and how to read their answers."""

from __future__ import annotations

import re
from typing import Callable

from pyunwind.debugger import Region
from pyunwind.machine import THREAD_POINTER_REGISTERS
from pyunwind.source_paths import SourcePaths

_HEX = "(0x[0-9a-f]+)"
_MAPPING = re.compile(rf"^ *{_HEX} +{_HEX} +0x\w+ +0x\w+ *([-r][-w][-x][ps])? *(.*)$", re.MULTILINE)
_CORE_SEGMENT = re.compile(rf"{_HEX}->{_HEX} at \w+: load\w* (.*HAS_CONTENTS.*)")
_PROGRAM_SECTION = re.compile(r"(0x\w+) - (0x\w+) is \.(?!reg|note|auxv)\S+$", re.MULTILINE)


class GdbQuestions:
    def __init__(self, ask: Callable[[str], str]) -> None:
        """`ask` returns what a command prints, or nothing if this target cannot answer it."""
        self._ask = ask

    def is_big_endian(self) -> bool:
        return "big endian" in self._ask("show endian")

    def connection_type(self) -> str:
        """`core`, `native`, or nothing for any other."""
        layers = self._ask("maint print target-stack")
        match = re.search(r"^ *- (core|native) ", layers, re.MULTILINE)
        return match[1] if match else ""

    def pointer_size(self) -> int:
        match = re.search(r"(\d+)\s*\Z", self._ask("with language c -- output/d sizeof(void *)"))
        return int(match[1]) if match else 0

    def core_path(self) -> str | None:
        match = re.search(r"core dump file:\s+`(.*)',\s+file type", self._ask("info files"))
        return match[1] if match else None

    def lookup(self, name: str) -> list[int]:
        if name.startswith("."):
            row = rf"{_HEX} - \w+ is {re.escape(name)}(?: in |\n)"
            starts = re.findall(row, self._ask("info files"))
            return list(dict.fromkeys(int(start, 16) for start in starts))
        # In C, whatever the selected frame's language.
        text = self._ask(f"with language c -- output/x (unsigned long long) (&{name})")
        match = re.search(_HEX, text)
        return [int(match[1], 16)] if match and int(match[1], 16) else []

    def program_sections(self) -> list[range]:
        """Those of the executable, and of no library."""
        rows = _PROGRAM_SECTION.findall(self._ask("info files"))
        return [range(int(start, 16), int(end, 16)) for start, end in rows]

    def regions(self, is_core: bool) -> list[Region]:
        found = {}
        for start, end, access, path in _MAPPING.findall(self._ask("info proc mappings")):
            if not access.startswith("-"):
                writable = not access or "w" in access
                region = Region(int(start, 16), int(end, 16), writable, path.startswith("/"))
                found[region.start] = region
        if is_core:  # its list of mappings has only those of files
            for start, end, flags in _CORE_SEGMENT.findall(self._ask("maint info sections")):
                mapped = found.get(int(start, 16))
                last = max(int(end, 16), mapped.end if mapped else 0)
                region = Region(int(start, 16), last, "READONLY" not in flags, mapped is not None)
                found[region.start] = region
        return sorted(found.values())

    def thread_pointer(self, inferior: int, thread: int) -> int | None:
        for register in THREAD_POINTER_REGISTERS:
            text = self._ask(f"thread apply {inferior}.{thread} -q output/x ${register}")
            # A warning about a core's register notes may come first.
            if match := re.search(rf"^{_HEX}\s*\Z", text, re.MULTILINE):
                return int(match[1], 16)
        return None

    def source_paths(self) -> SourcePaths:
        # "target:" is the target's own file system, and may have a folder in it after the colon.
        root = re.search(r'"(?!target:|remote:)(.+)"', self._ask("show sysroot"))
        rules = re.findall(
            r"^  `(.*)' -> `(.*)'\.$", self._ask("show substitute-path"), re.MULTILINE
        )
        # GDB drops a final slash, even from the root.
        return SourcePaths(
            root[1] if root else None, tuple((old or "/", new or "/") for old, new in rules)
        )

    def stop_signal(self) -> str | None:
        """The name of the one that a live process is stopped for."""
        match = re.search(r"It stopped (?:at|with) signal (\w+)", self._ask("info program"))
        return match[1] if match else None

    def stops_for(self, name: str) -> bool:
        return bool(re.search(rf"{name}\s+Yes", self._ask(f"info signals {name}")))
