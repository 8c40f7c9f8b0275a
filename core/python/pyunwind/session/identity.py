"""What tells a target from the other processes of a job."""

from __future__ import annotations

import contextlib
import os

from pyunwind.binding.inspector import Inspector
from pyunwind.debugger import TargetKind
from pyunwind.model import Identity
from pyunwind.system import procfs
from pyunwind.system.ranks import rank_in

_LONGEST_TEXT = 64


def _stored_environment(inspector: Inspector) -> dict[str, str]:
    """What `os.environ` holds, with long texts cut. It is empty if that cannot be read."""
    from pyunwind.binding.object_parts import ObjectParts, Part, UnreadableError

    parts = ObjectParts(inspector)

    def text(address: int) -> str:
        return parts.read(address, Part.BYTES, 0, _LONGEST_TEXT).decode("latin-1")

    with contextlib.suppress(UnreadableError):
        module = parts.find_module(None, "posix")
        pairs, problem = parts.pairs(parts.find_name(module, Part.ATTRIBUTES, "environ"), Part.DICT)
        if not problem:  # or an outer launcher's rank might pass for the process's own
            return {text(name): text(value) for name, value in pairs}
    return {}


def identity_of(kind: TargetKind, inspector: Inspector) -> Identity:
    if inspector.runtime.process is None:
        return Identity(kind.pid or None, None, rank_in(_stored_environment(inspector).get))
    return Identity(kind.pid, os.uname().nodename, rank_in(procfs.environment(kind.pid).get))
