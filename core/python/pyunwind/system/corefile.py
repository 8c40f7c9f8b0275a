"""Which memory an ELF core lacks. A debugger may fill that with zeros, or from the binary."""

from __future__ import annotations

import bisect
import contextlib
import os
import struct
from typing import BinaryIO, Iterator

from pyunwind.system.regular_files import open_regular

ELF_MAGIC, MINIDUMP_MAGIC = b"\x7fELF", b"MDMP"
_ELF64_LITTLE_ENDIAN = b"\x7fELF\x02\x01"
_ELF64_BIG_ENDIAN = b"\x7fELF\x02\x02"
_HEADER = struct.Struct("<6s26xQ16xH6x")  # identity, e_phoff, e_phnum
_SEGMENT = struct.Struct("<IIQQ8xQQ8x")  # type, flags, offset, address, file size, memory size
_ET_CORE = (b"\x04\x00", b"\x00\x04")  # in either byte order
_PT_LOAD = 1
_PF_W = 2
_PN_XNUM = 0xFFFF
_MAX_SEGMENTS = 1 << 22


def segments(file: BinaryIO) -> Iterator[tuple[int, ...]]:
    identity, table, count = _HEADER.unpack(file.read(_HEADER.size))
    if identity != _ELF64_LITTLE_ENDIAN:
        return
    # A larger count is kept at the end of the file, which may be lost. The contents end the table.
    end = table + _SEGMENT.size * (_MAX_SEGMENTS if count == _PN_XNUM else count)
    file.seek(table)
    while file.tell() < end:
        segment = _SEGMENT.unpack(file.read(_SEGMENT.size))
        _kind, _flags, offset, _address, stored, _size = segment
        if stored and offset > table:
            end = min(end, offset)
        yield segment


def is_big_endian(path: str | None) -> bool:
    with contextlib.suppress(OSError, ValueError), open_regular(path or "") as file:
        return file.read(len(_ELF64_BIG_ENDIAN)) == _ELF64_BIG_ENDIAN
    return False


def is_core(path: str) -> bool:
    with contextlib.suppress(OSError, ValueError), open_regular(path) as file:
        start = file.read(18)
        return start.startswith(ELF_MAGIC) and start[16:] in _ET_CORE
    return False


def length(path: str) -> int:
    with contextlib.suppress(OSError):
        return os.path.getsize(path)
    return 0


def segment_starts(path: str) -> list[int]:
    with contextlib.suppress(OSError, ValueError, struct.error), open_regular(path) as file:
        return [address for kind, _, _, address, _, _ in segments(file) if kind == _PT_LOAD]
    return []


class CoreGaps:
    """Has no gaps for a live process, a file of another format, or one that is gone."""

    def __init__(self, path: str | None) -> None:
        self.warning: str | None = None
        self.first_lost: int | None = None  # the address at which it is cut
        self._gaps: list[tuple[int, int]] = []  # end, start
        if path:
            try:
                with open_regular(path) as file:
                    self._survey(file)
            except (OSError, ValueError, struct.error):
                pass  # the debugger has opened it, and stays the judge
        self._gaps.sort()

    def _survey(self, file: BinaryIO) -> None:
        length = whole = os.fstat(file.fileno()).st_size
        for kind, flags, offset, address, stored, size in segments(file):
            whole = max(whole, offset + stored if stored else 0)
            kept = min(stored, max(0, length - offset))
            # Constant data that was left out on purpose is still right in its own file.
            end = size if flags & _PF_W else stored
            if kind == _PT_LOAD and kept < end:
                self._gaps.append((address + end, address + kept))
            if kind == _PT_LOAD and kept < stored and self.first_lost is None:
                self.first_lost = address + kept
        if whole > length:
            self.warning = f"the core is cut short, at {length:,} of {whole:,} bytes"

    def overlap(self, address: int, size: int) -> bool:
        index = bisect.bisect_left(self._gaps, (address + 1, 0))
        return index < len(self._gaps) and self._gaps[index][1] < address + size
