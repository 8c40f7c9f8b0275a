"""Reads a source file by the name that a target gave it: under a root, and maybe in a zip."""

from __future__ import annotations

import os
import stat
import struct
from typing import BinaryIO, NamedTuple

from pyunwind.system.regular_files import open_regular

_MAX_LINKS = 40  # as in Linux
_MAX_NAME_LENGTH = 4096
_MAX_ARCHIVE_BYTES = 1 << 30
_BYTECODE_HEADER = struct.Struct("<4xIII")  # flags, then without any: the source's mtime and size


class SourceFile(NamedTuple):
    contents: bytes
    written: float  # when its name last came to mean other contents, as far as is recorded
    moved: float  # when a folder on its path may have been renamed


class _Place(NamedTuple):
    path: str  # without symbolic links below the root
    member: str  # the rest of the name, if it goes on past a file
    linked: float  # the time of the newest symbolic link on the way
    moved: float


def _resolve(root: str, name: str) -> _Place:
    """The kernel would start an absolute link at our root, and let ".." climb out of `root`."""
    pending, parts = name.split("/")[::-1], [root.rstrip("/")]
    links, linked, moved = 0, 0.0, 0.0
    while pending:
        part = pending.pop()
        if part == "..":
            del parts[max(1, len(parts) - 1) :]
        if part in ("", ".", ".."):
            continue
        path = "/".join([*parts, part])
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            links, linked = links + 1, max(linked, status.st_ctime)
            if links > _MAX_LINKS:
                break
            destination = os.readlink(path)
            pending += destination.split("/")[::-1]
            if os.path.isabs(destination):
                del parts[1:]
        elif stat.S_ISDIR(status.st_mode):
            parts.append(part)
            if status.st_ctime != status.st_mtime:  # a new entry sets both
                moved = max(moved, status.st_ctime)
        else:
            return _Place(path, "/".join(pending[::-1]), linked, moved)
    raise ValueError("it leads to no file")


def path_under(root: str, name: str) -> str | None:
    """Where the file of that name is, for a process with that root. None if there is none."""
    try:
        place = _resolve(root, name)
    except (OSError, ValueError):
        return None
    return None if place.member else place.path


def _written(status: os.stat_result) -> float:
    # Installers and `cp -p` keep an old mtime. But conda and uv change the ctime of a file
    # whenever they link it into another environment.
    return status.st_mtime if status.st_nlink > 1 else max(status.st_mtime, status.st_ctime)


def _unzip(archive: BinaryIO, member: str, most: int) -> bytes:
    import zipfile

    try:
        with zipfile.ZipFile(archive) as opened:
            entry = opened.getinfo(member)
            # zipfile sets no bound on what the other methods unpack.
            is_bounded = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if is_bounded and entry.file_size <= most:
                with opened.open(entry) as stream:
                    return stream.read(entry.file_size)
    except Exception as error:  # a damaged archive raises errors of many unrelated types
        raise ValueError("it is not in a readable zip file") from error
    raise ValueError("it cannot be unpacked")


def has_older_bytecode(name: str, tag: str) -> bool:
    """Whether the file was changed after Python last imported it, as its cached bytecode shows."""
    folder, file = os.path.split(name)
    try:
        with open_regular(f"{folder}/__pycache__/{os.path.splitext(file)[0]}.{tag}.pyc") as cache:
            flags, *recorded = _BYTECODE_HEADER.unpack(cache.read(_BYTECODE_HEADER.size))
            cached = os.fstat(cache.fileno()).st_ctime
        status = os.stat(name)
    except (OSError, ValueError, struct.error):
        return False
    actual = [int(status.st_mtime) & 0xFFFFFFFF, status.st_size]
    return flags == 0 and recorded != actual and cached <= _written(status)


def read_source(root: str, name: str, most: int) -> SourceFile | None:
    """None unless it is a regular file, or a member of a zip, of at most `most` bytes."""
    if len(name) > _MAX_NAME_LENGTH:
        return None
    try:
        place = _resolve(root, name)
        with open_regular(place.path) as stream:
            status = os.fstat(stream.fileno())
            if status.st_size > (_MAX_ARCHIVE_BYTES if place.member else most):
                return None
            if place.member:
                contents = _unzip(stream, place.member, most)
            else:
                contents = stream.read(status.st_size) or b""
            written = _written(os.fstat(stream.fileno()))
    except (OSError, ValueError):
        return None
    return SourceFile(contents, max(written, place.linked), place.moved)
