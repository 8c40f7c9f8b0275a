"""Tells the standard library and installed packages from the user's own code."""

from __future__ import annotations

import functools
import re

_LIBRARY = re.compile(
    r"^<frozen "
    r"|(^|/)(site|dist)-packages/"
    r"|(^|/)lib(64)?/python3(\.\d+t?|\d+t?\.zip)/"
    r"|(^|/)(cpython|Python-3)[^/]*/Lib/"  # an interpreter that runs where it was built
)
_INSTALLED_COMMAND = re.compile(r"(^|/)bin/[^/.]+$")


def is_library_file(file: str) -> bool:
    """Goes by the path alone, so that a core and a saved profile get the same answer."""
    return _LIBRARY.search(file) is not None


def is_entry_point(function: str, file: str) -> bool:
    """The top level of a script such as bin/gunicorn, which only calls an installed package."""
    return function == "<module>" and _INSTALLED_COMMAND.search(file) is not None


@functools.lru_cache(maxsize=4096)
def library_name(file: str) -> str | None:
    """The top-level package or module of a library's file. None for the user's own."""
    if not is_library_file(file):
        return None
    while found := _LIBRARY.search(file):  # site-packages lies inside the standard library
        file = file[found.end() :]
    return re.split(r"[/.>]", file)[0] or "?"
