"""Opens the core and the executable that the user named, and checks what they are."""

from __future__ import annotations

import contextlib
import os
import shutil
from typing import BinaryIO, NamedTuple

from pyunwind.errors import CommandError, reason_of
from pyunwind.system.corefile import ELF_MAGIC, MINIDUMP_MAGIC
from pyunwind.system.regular_files import open_regular
from pyunwind_launcher.unpacking import packing_of, unpack

_HEAD_BYTES = 18  # up to an ELF file's type
_ORDER = "Give the core first, then its executable."


class Core(NamedTuple):
    descriptor: int
    executable: str | None  # as the user gave it, made absolute
    is_minidump: bool


def _is_core(head: bytes) -> bool:
    is_elf_core = head.startswith(ELF_MAGIC) and head[16:18] in (b"\4\0", b"\0\4")
    return is_elf_core or head.startswith(MINIDUMP_MAGIC)


def _open(name: str, if_missing: str, if_odd: str) -> BinaryIO:
    try:
        return open_regular(name)
    except FileNotFoundError as error:
        cause, advice = reason_of(error), if_missing
    except OSError as error:
        cause, advice = reason_of(error), "Check the file's name and permissions."
    except ValueError as error:
        cause, advice = reason_of(error), if_odd
    raise CommandError(f"Cannot read {name!r}: {cause}.\n{advice}")


def _executable(name: str) -> str:
    path = name if os.path.exists(name) else shutil.which(name) or name
    leave_out = "Give the program that dumped the core, or leave it out."
    with _open(path, "Check the executable's name. For a thread, use --thread.", leave_out) as file:
        head = file.read(_HEAD_BYTES)
    if _is_core(head) or not head.startswith(ELF_MAGIC):
        raise CommandError(f"{path!r} is not an ELF executable.\n{leave_out}")
    return os.path.realpath(path)


def _require_core(name: str, head: bytes, is_packed: bool) -> None:
    if _is_core(head):
        return
    if is_packed:
        cause, advice = "does not unpack to a core file", "If it is an archive, extract the core."
    elif head.startswith(ELF_MAGIC):
        cause, advice = "is a program, not a core file", _ORDER
    else:
        cause = "is not a core file"
        advice = "Give a core, plain or compressed with zstd, lz4, xz or gzip, or give -p PID."
    raise CommandError(f"{name!r} {cause}.\n{advice}")


def open_core(name: str, executable: str | None) -> Core:
    if_missing = f"For a process, write -p {name}." if name.isdigit() else "Check the core's name."
    with contextlib.ExitStack() as cleanup:
        file = _open(name, if_missing, "Save the core to a regular file first.")
        cleanup.enter_context(file)
        head = file.read(_HEAD_BYTES)
        packing = packing_of(head)
        if not packing:
            _require_core(name, head, is_packed=False)
        program = None if executable is None else _executable(executable)
        if packing:
            file = unpack(name, file, packing, lambda start: _require_core(name, start, True))
            cleanup.enter_context(file)
            head = os.pread(file.fileno(), _HEAD_BYTES, 0)
            _require_core(name, head, is_packed=True)
        return Core(os.dup(file.fileno()), program, head.startswith(MINIDUMP_MAGIC))
