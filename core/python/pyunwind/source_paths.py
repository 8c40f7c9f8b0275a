"""Where the user says that a target's source files are on this machine."""

from __future__ import annotations

import os
from typing import Iterator, NamedTuple


class SourcePaths(NamedTuple):
    """A front end fills this from its debugger's settings, or from its own options."""

    sysroot: str | None = None  # a copy of the target's file system
    source_map: tuple[tuple[str, str], ...] = ()  # a folder as the target names it, and as we do

    def mapped(self, file: str) -> Iterator[str]:
        """The name under each rule that fits, in order. The folder "." fits any relative name."""
        for old, new in self.source_map:
            folder = old.rstrip("/") + "/"
            if old and (file == old or file.startswith(folder)):
                rest = file[len(folder) :].lstrip("/")
                yield os.path.join(new, rest) if rest else new
            elif folder == "./" and not os.path.isabs(file):
                yield os.path.join(new, file)
