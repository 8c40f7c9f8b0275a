"""Tells a session what GDB has done to an inferior since the last command."""

from __future__ import annotations

from collections import deque

import gdb

from pyunwind.debugger import Stamp

# The last event of each kind, in any inferior, since one command can resume several. The handlers
# are written in C: a Ctrl-C could end one in Python before it had begun.
_resumes: deque[object] = deque([None], maxlen=1)
_writes: deque[object] = deque([None], maxlen=1)

gdb.events.cont.connect(_resumes.append)
gdb.events.exited.connect(_resumes.append)  # or a detach
gdb.events.register_changed.connect(_writes.append)
gdb.events.memory_changed.connect(_writes.append)  # a core stays writable after `set write off`


def note_resume() -> None:
    """For a hit that a `stop` method sees. GDB has no event for going on from one."""
    _resumes.append(object())


def stamp_of(inferior: gdb.Inferior, is_core: bool) -> Stamp:
    # GDB makes a new object for each file that it loads, and for each thread of a new core.
    pid, objfiles = inferior.pid, inferior.progspace.objfiles()
    return Stamp(
        inferior=inferior.num,
        exists=lambda: bool(inferior.is_valid() and inferior.pid == pid),
        program=(objfiles, inferior.threads()[0] if is_core else None),
        stop=None if is_core else _resumes[0],
        is_read_only=is_core and not gdb.parameter("write"),
        write=_writes[0],
    )
