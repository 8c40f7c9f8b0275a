"""The remote stubs that cannot safely stop a target again. `ask` runs a debugger command."""

from __future__ import annotations

import re
import signal
from typing import Callable, Iterable

from pyunwind.errors import CommandError
from pyunwind.system import procfs

_NEXT_STEP = "Run GDB on the target's own host and attach there, or use lldb-server."


def check_not_qemu(ask: Callable[[str], str], send_packet: str) -> None:
    """Only QEMU's stub answers this packet. Under qemu-user it ignores requests to stop."""
    if "ENABLE=" in ask(f"{send_packet} qqemu.sstepbits"):
        raise CommandError(
            "QEMU cannot stop a running program on request, so it cannot be sampled.\n"
            "Use `py-stack` at a breakpoint, or sample on real hardware."
        )


def _blocks_sigint(status: str) -> bool:
    mask = re.search(r"^SigBlk:\s*([0-9a-f]+)", status, re.MULTILINE)
    return mask is not None and procfs.mask_has(mask[1], signal.SIGINT)


def check_gdbserver(ask: Callable[[str], str], pid: int, tids: Iterable[int]) -> None:
    """It stops a process by sending SIGINT to its process group."""
    if all(_blocks_sigint(ask(f"info proc status {tid}")) for tid in tids):
        raise CommandError(
            f"The target blocks SIGINT, so gdbserver could not stop it again.\n{_NEXT_STEP}"
        )
    row = rf"^{pid} .*? (\d+) "  # the group, its leader's name, a member
    members = set(re.findall(row, ask("info os procgroups"), re.MULTILINE))
    if len(members) > 1:
        raise CommandError(
            "To stop the target, gdbserver would send SIGINT to the other processes of its group."
            f"\n{_NEXT_STEP}"
        )
