"""What only the command line of the GDB that runs this code can tell."""

from __future__ import annotations

import functools
import itertools
import re

from pyunwind.system import procfs

_INTERPRETER = re.compile(rb"\0-(?:i|ui|inte[a-z]*)[=\0]([a-z]+)")


@functools.lru_cache(maxsize=None)
def _options() -> list[bytes]:
    """Each with one dash, of the one or two that GDB takes. The rest belong to the target."""
    words = (word[1:] if word.startswith(b"--") else word for word in procfs.own_arguments())
    return list(itertools.takewhile(lambda word: word != b"-args", words))


def ignores_unwind_tables() -> bool:
    """GDB then guesses each caller, and guesses wrong."""
    return b"-readnever" in _options()


def has_mi() -> bool:
    """Whether a front end drives it through MI, in place of the console or beside it.

    Nothing tells which of the two a command came from.
    """
    line = b"\0".join([b"", *_options()])
    return _INTERPRETER.findall(line)[-1:] == [b"mi"] or b"new-ui mi" in line
