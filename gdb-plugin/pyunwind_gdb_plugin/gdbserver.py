"""Refuses to sample a target that gdbserver could not safely stop again."""

from __future__ import annotations

import re
import signal
from typing import Callable, Iterable

from pyunwind.errors import CommandError
from pyunwind.system import procfs

_PAGE_BYTES = 0x1000
_MAX_TABLE_BYTES = 1 << 26
_NEXT_STEP = "Run GDB on the target's own host and attach there, or use lldb-server."


def _blocks_sigint(status: str) -> bool:
    mask = re.search(r"^SigBlk:\s*([0-9a-f]+)", status, re.MULTILINE)
    return mask is not None and procfs.mask_has(mask[1], signal.SIGINT)


def _group_members(ask: Callable[[str], str], group: int) -> set[str] | None:
    """Asks the server itself, since a GDB built without XML has no `info os`. Not all can tell."""
    table = ""
    for offset in range(0, _MAX_TABLE_BYTES, _PAGE_BYTES):
        reply = ask(f"maint packet qXfer:osdata:read:procgroups:{offset:x},{_PAGE_BYTES:x}")
        page = re.search(r'received: "([ml])(.*)"', reply, re.DOTALL)
        table += page[2].replace("\\", "") if page else ""  # GDB 10 escapes the quotes
        if not page or page[1] == "l":
            break
    return set(re.findall(rf'"pgid">{group}<.*?"pid">(\d+)<', table, re.DOTALL)) if table else None


def check_gdbserver(ask: Callable[[str], str], pid: int, tids: Iterable[int]) -> None:
    """It stops a process by sending SIGINT to its process group."""
    if all(_blocks_sigint(ask(f"info proc status {tid}")) for tid in tids):
        raise CommandError(
            f"The target blocks SIGINT, so gdbserver could not stop it again.\n{_NEXT_STEP}"
        )
    members = _group_members(ask, pid)
    if members is not None and str(pid) not in members:
        raise CommandError(
            "The target does not lead a process group, so gdbserver could not stop it again."
            f"\n{_NEXT_STEP}"
        )
    if members and len(members) > 1:
        raise CommandError(
            "To stop the target, gdbserver would send SIGINT to the other processes of its group."
            f"\n{_NEXT_STEP}"
        )
