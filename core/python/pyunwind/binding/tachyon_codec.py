"""The library's writer and reader of tachyon files."""

from __future__ import annotations

import ctypes
import itertools
import re
import struct
from ctypes import POINTER, addressof, byref, c_bool, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from typing import BinaryIO, Callable, Iterable, Iterator, Tuple

from pyunwind.binding import structs
from pyunwind.binding.callbacks import Guard
from pyunwind.binding.catalog import FRAME_KINDS, phrase
from pyunwind.binding.library import Function
from pyunwind.binding.profile_reader import ProfileHandle, copy_profile
from pyunwind.binding.runtime import command_error
from pyunwind.binding.sampler import MODES
from pyunwind.profiles.profile_data import Profile

MAX_DEPTH = 256
MAX_SAMPLES = 1_000_000_000
CUT_MARKER = "<truncated>"
_BATCH_RUNS = 4096
_RUN = struct.Struct(structs.RUN_FORMAT)

ThreadRun = Tuple[int, int, int, int, int]  # a thread, then a run as Timeline.runs gives it


class _Info(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("interval", ctypes.c_double),
        ("python_version", c_uint32),
        ("mode", c_int),
        ("has_mode", c_bool),
        ("has_order", c_bool),
    )


class _Span(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("size", c_size_t))

    def copy(self) -> bytes:
        return ctypes.string_at(self.data, self.size) if self.size else b""


class _Source(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("size", c_uint64),
        ("context", c_void_p),
        ("read", structs.ReadCallback),
        ("cancelled", structs.CancelledCallback),
    )


_ERROR = POINTER(structs.Error)
_HANDLE = POINTER(c_void_p)
_INFO = POINTER(_Info)
_SPAN = POINTER(_Span)
_VIEW = POINTER(structs.ProfileView)
_SIZE = POINTER(c_size_t)
_create = Function("pyu_tachyon_writer_create", c_bool, _VIEW, _INFO, _HANDLE, _ERROR)
_destroy = Function("pyu_tachyon_writer_destroy", None, c_void_p)
_encode = Function("pyu_tachyon_encode", c_bool, c_void_p, c_void_p, c_size_t, _SIZE, _SPAN, _ERROR)
_finish = Function("pyu_tachyon_finish", c_bool, c_void_p, _SPAN, _SPAN, _ERROR)
_read = Function("pyu_tachyon_read", c_bool, POINTER(_Source), _HANDLE, _INFO, _ERROR)


class UnreadableError(Exception):
    """The library refused a file."""

    def __init__(self, error: structs.Error) -> None:
        super().__init__(phrase(error.message))
        self.status = structs.Status(error.status)


def holds_line(line: int) -> bool:
    return structs.NO_LINE < line < -structs.NO_LINE


def _call(function: Function, *arguments: object) -> None:
    error = structs.Error()
    if not function(*arguments, byref(error)):
        raise command_error(error)


def _info(profile: Profile) -> _Info:
    parts = re.match(r"(\d{1,2})\.(\d{1,2})\.(\d{1,2})", profile.python_version or "")
    return _Info(
        struct_size=ctypes.sizeof(_Info),
        interval=profile.interval or 0,
        python_version=int.from_bytes([*map(int, parts.groups()), 0], "big") if parts else 0,
        mode=MODES.index(profile.mode) if profile.mode in MODES else 0,
        has_mode=profile.mode in MODES,
        has_order=profile.timeline is not None,
    )


class Writer:
    """Encodes one profile, whose threads have distinct ids, as often as asked."""

    def __init__(self, profile: Profile) -> None:
        self.header = b""  # known once `body` has ended
        self._info = _info(profile)
        self._buffers: list[ctypes.Array[ctypes.c_char]] = []
        threads = [
            (thread.tid, thread.interpreter, structs.NONE, thread.is_main, 0)
            for thread in profile.threads
        ]
        self._view = structs.ProfileView(
            catalog=ctypes.pointer(self._catalog(profile)),
            nodes=self._pack(structs.NODE_FORMAT, profile.nodes),
            node_count=len(profile.nodes),
            threads=self._pack(structs.PROFILE_THREAD_FORMAT, threads),
            thread_count=len(threads),
        )

    def body(self, runs: Iterable[ThreadRun]) -> Iterator[bytes]:
        """All that follows the header. Each piece takes little time."""
        writer, used, piece, header = c_void_p(), c_size_t(), _Span(), _Span()
        try:
            _call(_create, byref(self._view), byref(self._info), byref(writer))
            packed, batch = itertools.starmap(_RUN.pack, runs), b""
            while batch := batch or b"".join(itertools.islice(packed, _BATCH_RUNS)):
                _call(_encode, writer, batch, len(batch) // _RUN.size, byref(used), byref(piece))
                batch = batch[used.value * _RUN.size :]
                yield piece.copy()
            _call(_finish, writer, byref(header), byref(piece))
            self.header = header.copy()
            yield piece.copy()
        finally:
            _destroy(writer)

    def _hold(self, data: bytes) -> int:
        self._buffers.append(ctypes.create_string_buffer(data))
        return addressof(self._buffers[-1])

    def _pack(self, layout: str, rows: Iterable[tuple[int, ...]]) -> int:
        return self._hold(b"".join(itertools.starmap(struct.Struct(layout).pack, rows)))

    def _catalog(self, profile: Profile) -> structs.Catalog:
        numbers: dict[str, int] = {}
        locations = [
            (
                numbers.setdefault(place.function, len(numbers)),
                numbers.setdefault(place.file, len(numbers)),
                place.line
                if place.line is not None and holds_line(place.line)
                else structs.NO_LINE,
                FRAME_KINDS.index(place.kind),
            )
            for place in profile.locations
        ]
        strings = [text.encode("utf-8", "surrogatepass") for text in numbers]
        starts = itertools.accumulate(map(len, strings), initial=0)
        return structs.Catalog(
            text=self._hold(b"".join(strings)),
            string_starts=self._pack("Q", zip(starts)),
            string_count=len(strings),
            locations=self._pack(structs.LOCATION_FORMAT, locations),
            location_count=len(locations),
        )


def read_profile(file: BinaryIO, poll: Callable[[], None]) -> Profile:
    """`file` must be able to seek. Raises UnreadableError, or whatever the two arguments raise."""

    def read_at(offset: int, buffer: int, size: int) -> bool:
        file.seek(offset)
        data = file.read(size)
        ctypes.memmove(buffer, data, len(data))
        return len(data) == size

    def cancelled() -> bool:
        poll()
        return False

    guard, handle, error = Guard(), ProfileHandle(), structs.Error()
    info = _Info(struct_size=ctypes.sizeof(_Info))
    source = _Source(
        struct_size=ctypes.sizeof(_Source),
        size=file.seek(0, 2),
        read=structs.ReadCallback(guard.wrap(read_at, False)),
        cancelled=structs.CancelledCallback(guard.wrap(cancelled, True)),
    )
    with guard.reraising():
        succeeded = _read(byref(source), byref(handle.pointer), byref(info), byref(error))
    if not succeeded:
        raise UnreadableError(error)
    version = info.python_version.to_bytes(4, "big")[:3]
    profile = copy_profile(handle)._replace(
        interval=info.interval or None,
        python_version=".".join(map(str, version)) if any(version) else None,
        mode=MODES[info.mode] if info.has_mode else None,
    )
    return profile if info.has_order else profile._replace(timeline=None, warnings=())
