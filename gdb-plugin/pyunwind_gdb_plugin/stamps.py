"""Tells a session what GDB has done to an inferior since the last command."""

from __future__ import annotations

import gdb

from pyunwind.debugger import Stamp

_counts = {"resumes": 0, "writes": 0}  # in any inferior, since one command can resume several


def _count(registry: gdb.EventRegistry, name: str) -> None:
    registry.connect(lambda _event: _counts.update({name: _counts[name] + 1}))


_count(gdb.events.cont, "resumes")
_count(gdb.events.exited, "resumes")  # or a detach
_count(gdb.events.register_changed, "writes")
_count(gdb.events.memory_changed, "writes")  # a core stays writable after `set write off`


def note_resume() -> None:
    """For a hit that a `stop` method sees. GDB has no event for going on from one."""
    _counts["resumes"] += 1


def stamp_of(inferior: gdb.Inferior, is_core: bool) -> Stamp:
    # GDB makes a new object for each file that it loads, and for each thread of a new core.
    pid, objfiles = inferior.pid, inferior.progspace.objfiles()
    return Stamp(
        inferior=inferior.num,
        exists=lambda: bool(inferior.is_valid() and inferior.pid == pid),
        program=(objfiles, inferior.threads()[0] if is_core else None),
        stop=(_counts["writes"], None if is_core else _counts["resumes"]),
        is_read_only=is_core and not gdb.parameter("write"),
    )
