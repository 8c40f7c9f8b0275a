"""The futex calls of a core's threads, from its notes. A debugger takes ten times as long."""

from __future__ import annotations

import contextlib
import operator
import struct
from typing import Iterator, Sequence

from pyunwind.machine import FutexCall, futex_call_of
from pyunwind.system.corefile import segments
from pyunwind.system.regular_files import open_regular

_PT_NOTE, _NT_PRSTATUS = 4, 1
_MOST_BYTES = 1 << 26
_MACHINE = slice(18, 20)
_NOTE = struct.Struct("<III")  # the sizes of the name and the contents, and the type
# By ELF machine: a thread's id and its registers, and which of those are the CALL_REGISTERS.
_STATUSES = {
    b"\x3e\0": (struct.Struct("<32xI76x27Q"), (14, 13, 12, 7, 10)),
    b"\xb7\0": (struct.Struct("<32xI76x34Q"), (0, 1, 2, 3, 8, 32)),
}


def _statuses(notes: bytes, size: int) -> Iterator[int]:
    """Where the contents of each start."""
    at = 0
    while at + _NOTE.size <= len(notes):
        name_size, contents_size, kind = _NOTE.unpack_from(notes, at)
        if not name_size:
            return
        start = at + _NOTE.size + (name_size + 3 & ~3)
        if kind == _NT_PRSTATUS and contents_size >= size:
            yield start
        at = start + (contents_size + 3 & ~3)


def read_core_calls(path: str, tids: Sequence[int]) -> list[FutexCall | None]:
    """None for a thread that is not found, as in a file of another format."""
    calls = {}
    failures = OSError, ValueError, OverflowError, KeyError, StopIteration, struct.error
    with contextlib.suppress(*failures), open_regular(path) as file:
        status, indexes = _STATUSES[file.read(_MACHINE.stop)[_MACHINE]]
        choose = operator.itemgetter(*indexes)
        file.seek(0)
        _, _, offset, _, size, _ = next(each for each in segments(file) if each[0] == _PT_NOTE)
        file.seek(offset)
        notes = file.read(min(size, _MOST_BYTES))
        for start in _statuses(notes, status.size):
            tid, *registers = status.unpack_from(notes, start)
            calls[tid] = futex_call_of(choose(registers))
    return [calls.get(tid) for tid in tids]
