"""What tells a target from the other processes of a job."""

from __future__ import annotations

import os

from pyunwind.debugger import TargetKind
from pyunwind.model import Identity
from pyunwind.system import procfs
from pyunwind.system.ranks import rank_in


def identity_of(kind: TargetKind, is_local: bool) -> Identity:
    if not is_local:
        return Identity(kind.pid or None)
    return Identity(kind.pid, os.uname().nodename, rank_in(procfs.environment(kind.pid).get))
