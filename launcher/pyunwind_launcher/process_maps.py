"""What a live process has mapped: its regions, its ELF files and their symbols."""

from __future__ import annotations

import contextlib
import os
from typing import Iterator, NamedTuple

from pyunwind.binding import structs
from pyunwind.debugger import Region
from pyunwind.system import procfs
from pyunwind_launcher import elf_file
from pyunwind_launcher.mapped_files import FileMapping, MappedFiles, Module, Span, modules_of

_SMALLEST_INTERPRETER = 1 << 20


class _Row(NamedTuple):
    start: int
    end: int
    rights: bytes
    offset: int
    name: bytes


def _parse(line: bytes) -> _Row:
    span, rights, offset, _device, _inode, *name = line.split(maxsplit=5)
    start, _, end = span.partition(b"-")
    path = name[0].replace(b"\\012", b"\n") if name else b""
    return _Row(int(start, 16), int(end, 16), rights, int(offset, 16), path)


class ProcessMaps:
    def __init__(self, pid: int, memory: structs.Memory) -> None:
        self._pid = pid
        self._folder = ""
        self._text = b""
        self._rows: list[_Row] = []
        self._found: dict[tuple[int, str, str], int | None] = {}
        self.files = MappedFiles(memory, self._places_of_module)
        self.refresh()

    def refresh(self) -> None:
        """Once the process has gone, what is known stays."""
        # A main thread that has exited has no memory and no root.
        self._folder = f"/proc/{procfs.live_thread(self._pid) or self._pid}"
        text = b""
        with contextlib.suppress(OSError), open(f"{self._folder}/maps", "rb") as file:
            text = file.read()
        if text and text != self._text:
            self._text, self._rows = text, list(map(_parse, text.split(b"\n")[:-1]))
            self.files.modules = modules_of(
                FileMapping(row.start, row.end, row.offset, os.fsdecode(row.name))
                for row in self._rows
                if row.name.startswith(b"/")
            )

    def places(self, path: str) -> Iterator[str]:
        """In a chroot, the kernel gives our name for a file and not the process's."""
        if os.path.isabs(path):
            yield from (f"{self._folder}/root{path}", path)

    def _places_of_module(self, module: Module) -> Iterator[str]:
        """The first needs privilege. Like the last, it reaches a file that has been replaced."""
        yield f"{self._folder}/map_files/{module.start:x}-{module.parts[0].end:x}"
        yield from self.places(module.path)
        yield f"{self._folder}/exe"

    def lookup(self, name: str) -> list[int]:
        """Symbols are sought only in files that are large enough to be an interpreter."""
        least = 0 if name.startswith(".") else _SMALLEST_INTERPRETER
        code = {row.start for row in self._rows if b"x" in row.rights}
        found = (
            self._lookup_in(module, name)
            for module in self.files.modules
            if module.end - module.start >= least and any(p.start in code for p in module.parts)
        )
        return [address for address in found if address]

    def _lookup_in(self, module: Module, name: str) -> int | None:
        key = module.start, module.path, name
        if key not in self._found:
            file = self.files.open(module).file
            self._found[key] = elf_file.lookup(file.fileno(), module.start, name) if file else None
        return self._found[key]

    def regions(self) -> list[Region]:
        return [
            Region(row.start, row.end, b"w" in row.rights, row.name.startswith(b"/"))
            for row in self._rows
            if b"r" in row.rights
        ]

    def _code_at(self, address: int) -> Span | None:
        rows = (row for row in self._rows if row.start <= address < row.end and b"x" in row.rights)
        return next((Span(row.start, row.end, row.name == b"[vdso]") for row in rows), None)

    def span_at(self, address: int) -> Span | None:
        if not self._code_at(address):  # it may have been loaded since
            self.refresh()
        return self._code_at(address)
