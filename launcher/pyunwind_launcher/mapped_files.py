"""The ELF files that a target has mapped. A file is used only if it is the build that ran."""

from __future__ import annotations

import bisect
import contextlib
import enum
import os
from ctypes import POINTER, byref, c_int, c_uint64, create_string_buffer
from typing import BinaryIO, Callable, Iterable, NamedTuple

from pyunwind.binding import structs
from pyunwind.system.regular_files import open_regular
from pyunwind_launcher import elf_file
from pyunwind_launcher.shell_library import Function

_THREAD_LIBRARIES = ("libc.", "libc-", "libpthread")
_compare = Function("pyu_compare_build", c_int, c_int, c_uint64, POINTER(structs.Memory))


class Match(enum.IntEnum):
    SAME = 0
    UNKNOWN = 1
    OTHER = 2
    NOT_ELF = 3


class Span(NamedTuple):
    """A mapping that may hold code."""

    start: int
    end: int
    is_vdso: bool = False


class FileMapping(NamedTuple):
    start: int
    end: int
    offset: int
    path: str


class Module(NamedTuple):
    """All the mappings of one loaded file."""

    start: int
    end: int
    path: str
    parts: tuple[FileMapping, ...]


class OpenedModule(NamedTuple):
    file: BinaryIO | None
    problem: str | None = None  # why there is no file


def read_memory(memory: structs.Memory, address: int, size: int) -> bytes | None:
    buffer = create_string_buffer(size)
    return buffer.raw if memory.read(memory.context, address, buffer, size) else None


def modules_of(mappings: Iterable[FileMapping]) -> list[Module]:
    groups: list[list[FileMapping]] = []
    for mapping in sorted(mappings):
        last = groups[-1][-1] if groups else None
        # A small file's first page can be mapped several times in a row.
        if last and last.path == mapping.path and (mapping.offset or last.end == mapping.start):
            groups[-1].append(mapping)
        elif not mapping.offset:
            groups.append([mapping])
    return [
        Module(parts[0].start, parts[-1].end, _without_mark(parts[0].path), tuple(parts))
        for parts in groups
    ]


def _without_mark(path: str) -> str:
    name, mark, rest = path.rpartition(" (deleted)")
    return name if mark and not rest else path


class MappedFiles:
    """`places` says where a module's file may be, the likeliest first."""

    def __init__(self, memory: structs.Memory, places: Callable[[Module], Iterable[str]]) -> None:
        self.memory = memory
        self.modules: list[Module] = []
        self.program: Module | None = None
        self._places = places
        self._interpreters: list[Module] | None = None
        self._opened: dict[tuple[int, str], OpenedModule] = {}

    def close(self) -> None:
        for file, _ in self._opened.values():
            if file:
                file.close()
        self._opened.clear()

    def module_at(self, address: int) -> Module | None:
        index = bisect.bisect_left(self.modules, (address + 1,))
        return self.modules[index - 1] if index and address < self.modules[index - 1].end else None

    def variable_at(self, address: int) -> tuple[str, int] | None:
        """As Machine.variable_at. Variables that start as zero may lie past a file's mappings."""
        index = bisect.bisect_left(self.modules, (address + 1,))
        file = self.open(self.modules[index - 1]).file if index else None
        if file is None:
            return None
        return elf_file.variable_at(file.fileno(), self.modules[index - 1].start, address)

    def compare(self, module: Module, file: BinaryIO) -> Match:
        return Match(_compare(file.fileno(), module.start, byref(self.memory)))

    def open(self, module: Module) -> OpenedModule:
        key = module.start, module.path
        if key not in self._opened:
            self._opened[key] = self._search(module)
        return self._opened[key]

    def _search(self, module: Module) -> OpenedModule:
        problem = "is missing"
        for index, path in enumerate(self._places(module)):
            with contextlib.suppress(OSError, ValueError):
                file = open_regular(path)
                match = self.compare(module, file)
                if match is Match.SAME or (match is Match.UNKNOWN and not index):
                    return OpenedModule(file)
                file.close()
                if match is not Match.UNKNOWN:
                    problem = "is not the build that ran"
        return OpenedModule(None, f"{module.path} {problem}")

    def lookup(self, name: str) -> list[int]:
        """As Target.lookup. A large program has too many symbols to search them all each time."""
        if name.startswith("."):
            return self._lookup_in(self.modules, name)
        if name.startswith("_thread_db"):
            return self._lookup_in(self._named(*_THREAD_LIBRARIES), name)
        if self._interpreters is None:
            likely = self._named("libpython")
            self._interpreters = [each for each in likely if self._lookup_in([each], "_PyRuntime")]
        return self._lookup_in(self._interpreters or self.modules, name)

    def _named(self, *starts: str) -> list[Module]:
        """And the program, which may be linked statically."""
        return [
            each
            for each in self.modules
            if each == self.program or os.path.basename(each.path).startswith(starts)
        ]

    def _lookup_in(self, modules: list[Module], name: str) -> list[int]:
        files = ((self.open(each).file, each.start) for each in modules)
        found = (elf_file.lookup(file.fileno(), start, name) for file, start in files if file)
        return [address for address in found if address is not None]

    def read(self, address: int, size: int) -> bytes | None:
        """What the files have for these addresses."""
        module = self.module_at(address)
        file = self.open(module).file if module else None
        data = b""
        for part in module.parts if module and file else ():
            at = address + len(data)
            if file and part.start <= at < part.end and len(data) < size:
                with contextlib.suppress(OSError, OverflowError):
                    wanted = min(size - len(data), part.end - at)
                    data += os.pread(file.fileno(), wanted, part.offset + at - part.start)
        return data if len(data) == size else None
