"""gdbserver stops a process by sending SIGINT to its process group. That is not always safe."""

from __future__ import annotations

import re
import signal

import gdb
from pyunwind_gdb_query import ask

from pyunwind.errors import CommandError

_NEXT_STEP = "Run GDB on the target's own host and attach there, or use lldb-server."


def _blocks_sigint(thread: gdb.InferiorThread) -> bool:
    status = ask(f"info proc status {thread.ptid[1]}")
    mask = re.search(r"^SigBlk:\s*([0-9a-f]+)", status, re.MULTILINE)
    return mask is not None and bool(int(mask[1], 16) >> (signal.SIGINT - 1) & 1)


def check_interruptible(inferior: gdb.Inferior) -> None:
    if all(map(_blocks_sigint, inferior.threads())):
        raise CommandError(
            f"The target blocks SIGINT, so gdbserver could not stop it again.\n{_NEXT_STEP}"
        )
    row = rf"^{inferior.pid} .*? (\d+) "  # the group, its leader's name, a member
    members = set(re.findall(row, ask("info os procgroups"), re.MULTILINE))
    if len(members) > 1:
        raise CommandError(
            "To stop the target, gdbserver would send SIGINT to the other processes of its group."
            f"\n{_NEXT_STEP}"
        )
