"""The executable that an ELF core names."""

from __future__ import annotations

import contextlib
import os
import struct
from typing import BinaryIO, Iterator

from pyunwind.system.corefile import ELF_MAGIC, segments
from pyunwind.system.regular_files import open_regular

_PT_LOAD, _PT_NOTE = 1, 4
_NT_AUXV, _NT_FILE = 6, 0x46494C45
_AT_ENTRY = 9
_NOTE = struct.Struct("<III")  # the sizes of the name and the contents, the type
_PAIR = struct.Struct("<QQ")
_MAPPING = struct.Struct("<QQQ")  # start, end, page in the file
_MAX_NOTES = 1 << 18
_MAX_NOTE_BYTES = 1 << 26
_COMPARED_BYTES = 1024  # the headers, and as a rule the build id
_ELF_HEADER_BYTES = 64  # which stripping changes


def _padded(size: int) -> int:
    return (size + 3) & ~3


def _notes(core: BinaryIO, table: list[tuple[int, ...]]) -> Iterator[tuple[int, bytes]]:
    budget = iter(range(_MAX_NOTES))
    wanted = {_NT_AUXV, _NT_FILE}
    for kind, _flags, offset, _address, stored, _size in table:
        end = offset + stored if kind == _PT_NOTE else 0
        while wanted and offset < end and next(budget, None) is not None:
            core.seek(offset)
            name_size, size, note = _NOTE.unpack(core.read(_NOTE.size))
            offset += _NOTE.size + _padded(name_size)
            if note in wanted:
                wanted.remove(note)
                core.seek(offset)
                yield note, core.read(min(size, _MAX_NOTE_BYTES))
            offset += _padded(size)


def _main_mapping(notes: dict[int, bytes]) -> tuple[bytes, int]:
    """The file that holds the entry point, and the address of its first page."""
    entry = dict(_PAIR.iter_unpack(notes[_NT_AUXV]))[_AT_ENTRY]
    files = notes[_NT_FILE]
    names_start = _PAIR.size + _PAIR.unpack_from(files)[0] * _MAPPING.size
    ranges = _MAPPING.iter_unpack(files[_PAIR.size : names_start])
    mappings = list(zip(files[names_start:].split(b"\0"), ranges))
    [path] = [name for name, (start, end, _) in mappings if start <= entry < end]
    return path, min(start for name, (start, _, page) in mappings if name == path and not page)


def _differs(core: BinaryIO, table: list[tuple[int, ...]], base: int, head: bytes) -> bool:
    for kind, _flags, offset, address, stored, _size in table:
        if kind == _PT_LOAD and address == base and stored >= len(head):
            core.seek(offset + _ELF_HEADER_BYTES)
            return not head.startswith(core.read(len(head[_ELF_HEADER_BYTES:])), _ELF_HEADER_BYTES)
    return False


def _examine(core: BinaryIO, executable: str | None) -> tuple[str, bool] | None:
    """The executable, by default the core's own, and whether it is another build than ran."""
    with contextlib.suppress(OSError, ValueError, KeyError, OverflowError, struct.error):
        core.seek(0)
        table = list(segments(core))
        named, base = _main_mapping(dict(_notes(core, table)))
        path = executable or os.fsdecode(named)
        with open_regular(path) as file:
            head = file.read(_COMPARED_BYTES)
        if head.startswith(ELF_MAGIC) and path.startswith("/"):
            return path, _differs(core, table, base, head)
    return None


def named_executable(core: BinaryIO) -> str | None:
    """None if it is gone, or another build has taken its place: that would mislead an unwinder."""
    found = _examine(core, None)
    return found[0] if found and not found[1] else None


def is_another_build(core: BinaryIO, executable: str) -> bool:
    found = _examine(core, executable)
    return found is not None and found[1]
