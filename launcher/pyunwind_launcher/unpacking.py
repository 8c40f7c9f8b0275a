"""Unpacks a compressed core to a sparse file that has no name, so nothing can leave it behind."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from typing import IO, BinaryIO, Callable, NamedTuple

from pyunwind.errors import CommandError, reason_of

_READ_BYTES = 1 << 20
_HOLE = bytes(1 << 14)
_ROOMY_FOLDER = "/var/tmp"  # /tmp is often in memory


class Packing(NamedTuple):
    magic: bytes  # a pattern
    tool: str
    options: tuple[str, ...] = ()


_PACKINGS = (
    Packing(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", "zstd", ("--long=31",)),
    Packing(rb"\x04\x22\x4d\x18|\x02\x21\x4c\x18", "lz4"),
    Packing(rb"\xfd7zXZ\x00", "xz"),
    Packing(rb"\x1f\x8b", "gzip"),
)


def packing_of(head: bytes) -> Packing | None:
    return next((packing for packing in _PACKINGS if re.match(packing.magic, head)), None)


def _copy_sparsely(source: IO[bytes], output: IO[bytes], check: Callable[[bytes], None]) -> None:
    size = 0
    while data := source.read(_READ_BYTES):
        if not size:
            check(data)
        for start in range(0, len(data), len(_HOLE)):
            piece = data[start : start + len(_HOLE)]
            if piece != _HOLE:
                output.seek(size + start)
                output.write(piece)
        size += len(data)
    output.truncate(size)
    output.flush()


def _run_tool(
    command: list[str], packed: BinaryIO, output: IO[bytes], check: Callable[[bytes], None]
) -> str | None:
    """Returns the tool's complaint, if it fails."""
    os.lseek(packed.fileno(), 0, os.SEEK_SET)
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=packed, stdout=pipe, stderr=pipe) as tool:
        assert tool.stdout and tool.stderr
        try:
            _copy_sparsely(tool.stdout, output, check)
            complaint = " ".join(tool.stderr.read().decode(errors="replace").split())
        except BaseException:
            tool.kill()
            raise
    return (complaint[-200:] or f"status {tool.returncode}") if tool.returncode else None


def unpack(
    name: str, packed: BinaryIO, packing: Packing, check: Callable[[bytes], None]
) -> BinaryIO:
    """`check` sees the first bytes, and raises if the rest is not worth unpacking."""
    tool = shutil.which(packing.tool)
    if not tool:
        raise CommandError(
            f"{name!r} is compressed with {packing.tool}, which is not on PATH.\n"
            f"Install {packing.tool}, or unpack the core elsewhere."
        )
    folder = os.environ.get("TMPDIR") or (
        _ROOMY_FOLDER if os.access(_ROOMY_FOLDER, os.W_OK) else "/tmp"
    )
    try:
        with tempfile.TemporaryFile(dir=folder) as output:
            complaint = _run_tool([tool, "-d", "-c", *packing.options], packed, output, check)
            if complaint is None:
                return open(os.dup(output.fileno()), "rb")
    except OSError as error:
        raise CommandError(
            f"Cannot unpack {name!r} in {folder}: {reason_of(error)}.\n"
            "Set TMPDIR to a folder that you can write to, and that has room."
        ) from None
    raise CommandError(
        f"{name!r} is a damaged {packing.tool} file ({complaint}).\n"
        f"Copy it again, or save what is left with `{packing.tool} -dc` and give that."
    )
