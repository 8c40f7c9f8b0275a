"""Finds and loads libpyunwind."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
from typing import Any

from pyunwind.errors import CommandError

_NAME = "libpyunwind.0.dylib" if sys.platform == "darwin" else "libpyunwind.so.0"
# This file is PREFIX/share/pyunwind/pyunwind/binding/library.py. Links are left unresolved, since a
# build tree may link to the sources.
PATH = os.path.abspath(os.path.join(__file__, "../../../../../lib", _NAME))


@functools.lru_cache(maxsize=None)
def load() -> ctypes.CDLL:
    try:
        return ctypes.CDLL(PATH)
    except OSError as error:
        raise CommandError(
            f"Cannot load libpyunwind: {error}.\n"
            "Build or install pyunwind again, and load the plugin from PREFIX/share/pyunwind."
        ) from None


class Function:
    """A function's prototype. It binds on the first call, so that importing never fails."""

    def __init__(self, name: str, result: Any, *parameters: Any) -> None:
        self._name = name
        self._prototype = ctypes.CFUNCTYPE(result, *parameters)
        self._bound: Any = None

    def _library(self) -> ctypes.CDLL:
        return load()

    def __call__(self, *arguments: Any) -> Any:
        if self._bound is None:
            self._bound = self._prototype((self._name, self._library()))
        return self._bound(*arguments)
