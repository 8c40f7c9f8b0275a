"""Takes LLDB's notice of a write watchpoint out of its output. No setting does."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
from typing import Iterator

import lldb

_NOTICE = re.compile(rb"\r?\nWatchpoint \d+ hit:\r?\n(?: *(?:old|new) value: .*\n)*(?:\r?\n)?")
_OUTPUT = 1


@contextlib.contextmanager
def withheld(debugger: lldb.SBDebugger) -> Iterator[None]:
    """Whatever else is printed meanwhile, such as the program's own output, follows afterwards."""
    debugger.GetOutputFile().Flush()
    with tempfile.TemporaryFile() as held, open(os.dup(_OUTPUT), "wb") as output:
        os.dup2(held.fileno(), _OUTPUT)
        try:
            yield
        finally:
            debugger.GetOutputFile().Flush()
            os.dup2(output.fileno(), _OUTPUT)
            held.seek(0)
            output.write(_NOTICE.sub(b"", held.read()))
