"""What only the command line of the GDB that runs this code can tell."""

from __future__ import annotations

import itertools

from pyunwind import procfs


def _options() -> list[bytes]:
    """Each with one dash, of the one or two that GDB takes. The rest belong to the target."""
    words = (word[1:] if word.startswith(b"--") else word for word in procfs.own_arguments())
    return list(itertools.takewhile(lambda word: word != b"-args", words))


def ignores_unwind_tables() -> bool:
    """GDB then guesses each caller, and guesses wrong."""
    return b"-readnever" in _options()
