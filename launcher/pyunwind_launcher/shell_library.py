"""Finds and loads libpyunwind-shell, the launcher's own C."""

from __future__ import annotations

import ctypes
import functools
import os

from pyunwind.binding import library

PATH = os.path.join(os.path.dirname(library.PATH), "pyunwind", "libpyunwind-shell.so")


@functools.lru_cache(maxsize=None)
def _load() -> ctypes.CDLL:
    return ctypes.CDLL(PATH)


def is_available() -> bool:
    """It is not in a build without libelf and libdw, nor on a host without them."""
    try:
        _load()
    except OSError:
        return False
    return True


def address_of(function: str) -> int:
    return ctypes.cast(getattr(_load(), function), ctypes.c_void_p).value or 0


class Function(library.Function):
    def _library(self) -> ctypes.CDLL:
        return _load()
