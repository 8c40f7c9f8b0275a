"""Hands a debugger's native frames to the library, which merges them with Python's."""

from __future__ import annotations

import ctypes
import os
from ctypes import POINTER, byref, c_bool, c_char_p, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Sequence

from pyunwind.binding import structs
from pyunwind.binding.library import Function
from pyunwind.machine import Unwind

_THREAD_LIBRARIES = ("libc.", "libc-", "libpthread", "ld-musl")


class _Frame(ctypes.Structure):
    _fields_ = (
        ("stack_start", c_uint64),
        ("stack_end", c_uint64),
        ("function", c_char_p),
        ("module", c_char_p),
        ("in_interpreter", c_bool),
    )


class NativeStack(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("frames", POINTER(_Frame)),
        ("count", c_size_t),
        ("is_whole", c_bool),
        ("shows_plumbing", c_bool),
    )


UnwindCallback = ctypes.CFUNCTYPE(c_bool, c_void_p, c_uint64, c_uint64, POINTER(NativeStack))
_merge = Function("pyu_merge_frames", c_size_t, c_void_p, c_size_t, c_void_p, c_void_p)


def module_name(path: str | None) -> str:
    return os.path.basename(path or "")


def is_whole(unwind: Unwind) -> bool:
    """LLDB does not say when it gives up, so this goes by where threads start."""
    if unwind.problem or len(unwind.frames) < 2:
        return False
    if unwind.is_known_whole:
        return True
    last = unwind.frames[-1]
    in_libc = module_name(last.module).startswith(_THREAD_LIBRARIES)
    return in_libc or last.function in ("main", "_start")


def _encode(text: str | None) -> bytes | None:
    return text.encode("utf-8", "backslashreplace") if text else None


def native_stack(unwind: Unwind, interpreter: str | None, shows_plumbing: bool) -> NativeStack:
    """`interpreter` is the module that holds the runtime."""
    ends = [frame.sp for frame in unwind.frames[1:]] + [unwind.stack_end]
    frames = (_Frame * len(unwind.frames))()
    for index, (frame, end) in enumerate(zip(unwind.frames, ends)):
        names = _encode(frame.function), _encode(module_name(frame.module))
        in_interpreter = interpreter is not None and frame.module == interpreter
        frames[index] = _Frame(frame.sp, end, *names, in_interpreter)
    size = ctypes.sizeof(NativeStack)
    return NativeStack(size, frames, len(frames), is_whole(unwind), shows_plumbing)


def merge_frames(
    anchors: Sequence[int], native: NativeStack
) -> list[tuple[int | None, int | None]]:
    """Pairs of a Python frame's index and a native frame's, as in pyu_merged_frame."""
    merged = (c_uint32 * (2 * (len(anchors) + native.count)))()
    count = _merge((c_uint64 * len(anchors))(*anchors), len(anchors), byref(native), merged)
    indexes = [None if index == structs.NONE else index for index in merged[: 2 * count]]
    return list(zip(indexes[::2], indexes[1::2]))
