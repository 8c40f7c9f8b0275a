"""Runs GDB's commands, and parses what GDB tells only as text."""

from __future__ import annotations

import re

import gdb

from pyunwind.debugger import Region
from pyunwind.machine import THREAD_POINTER_REGISTERS
from pyunwind.source_paths import SourcePaths

_HEX = "(0x[0-9a-f]+)"
_MAPPING = re.compile(rf"^ *{_HEX} +{_HEX} +0x\w+ +0x\w+ *([-r][-w][-x][ps])? *(.*)$", re.MULTILINE)
_CORE_SEGMENT = re.compile(rf"{_HEX}->{_HEX} at \w+: load\w* (.*HAS_CONTENTS.*)")
_PROGRAM_SECTION = re.compile(r"(0x\w+) - (0x\w+) is \.(?!reg|note|auxv)\S+$", re.MULTILINE)


def execute(command: str) -> str:
    return str(gdb.execute(command, to_string=True))


def ask(command: str) -> str:
    """What a command prints, or nothing if this target cannot answer it."""
    try:
        return execute(command)
    except (gdb.error, UnicodeError):
        return ""


def setting(name: str) -> object:
    """Its value, or None if this GDB is too old to have it."""
    try:
        return gdb.parameter(name)
    except RuntimeError:
        return None


def is_big_endian() -> bool:
    return "big endian" in ask("show endian")


def connection_type() -> str:
    """`core`, `native`, or nothing for any other."""
    layers = ask("maint print target-stack")
    match = re.search(r"^ *- (core|native) ", layers, re.MULTILINE)
    return match[1] if match else ""


def pointer_size() -> int:
    # In a frame of another language, a warning comes before the answer and after it.
    match = re.search(r"^(\d+)", ask("with language c -- output/d sizeof(void *)"), re.MULTILINE)
    return int(match[1]) if match else 0


def core_path() -> str | None:
    match = re.search(r"core dump file:\s+`(.*)',\s+file type", ask("info files"))
    return match[1] if match else None


def lookup(name: str) -> list[int]:
    if name.startswith("."):
        row = rf"{_HEX} - \w+ is {re.escape(name)}(?: in |\n)"
        starts = re.findall(row, ask("info files"))
        return list(dict.fromkeys(int(start, 16) for start in starts))
    # In C, whatever the selected frame's language. No command is used for it: one that fails amid
    # `run` or `continue`, as at a trap, makes GDB go back to its prompt while the target runs.
    language = gdb.parameter("language")
    execute("set language c")
    try:
        address = int(gdb.parse_and_eval(f"(unsigned long long) (&{name})"))
    except gdb.error:
        address = 0
    finally:
        execute(f"set language {language}")
    return [address] if address else []


def program_sections() -> list[range]:
    """Those of the executable, and of no library."""
    rows = _PROGRAM_SECTION.findall(ask("info files"))
    return [range(int(start, 16), int(end, 16)) for start, end in rows]


def regions(is_core: bool) -> list[Region]:
    found = {}
    for start, end, access, path in _MAPPING.findall(ask("info proc mappings")):
        if not access.startswith("-"):
            writable = not access or "w" in access
            region = Region(int(start, 16), int(end, 16), writable, path.startswith("/"))
            found[region.start] = region
    if is_core:  # its list of mappings has only those of files
        for start, end, flags in _CORE_SEGMENT.findall(ask("maint info sections")):
            mapped = found.get(int(start, 16))
            last = max(int(end, 16), mapped.end if mapped else 0)
            region = Region(int(start, 16), last, "READONLY" not in flags, mapped is not None)
            found[region.start] = region
    return sorted(found.values())


def thread_pointer(inferior: int, thread: int) -> int | None:
    for register in THREAD_POINTER_REGISTERS:
        text = ask(f"thread apply {inferior}.{thread} -q output/x ${register}")
        # A warning about a core's register notes may come first.
        if match := re.search(rf"^{_HEX}\s*\Z", text, re.MULTILINE):
            return int(match[1], 16)
    return None


def source_paths() -> SourcePaths:
    # "target:" is the target's own file system, and may have a folder in it after the colon.
    root = re.search(r'"(?!target:|remote:)(.+)"', ask("show sysroot"))
    rules = re.findall(r"^  `(.*)' -> `(.*)'\.$", ask("show substitute-path"), re.MULTILINE)
    # GDB drops a final slash, even from the root.
    return SourcePaths(
        root[1] if root else None, tuple((old or "/", new or "/") for old, new in rules)
    )


def stop_signal() -> str | None:
    """The name of the one that a live process is stopped for."""
    match = re.search(r"It stopped (?:at|with) signal (\w+)", ask("info program"))
    return match[1] if match else None


def stops_for(name: str) -> bool:
    return bool(re.search(rf"{name}\s+Yes", ask(f"info signals {name}")))
