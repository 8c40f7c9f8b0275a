"""Refuses to sample under QEMU's stub, to which either debugger can connect."""

from __future__ import annotations

from typing import Callable

from pyunwind.errors import CommandError


def check_not_qemu(ask: Callable[[str], str], send_packet: str) -> None:
    """Only QEMU's stub answers this packet. Under qemu-user it ignores requests to stop."""
    if "ENABLE=" in ask(f"{send_packet} qqemu.sstepbits"):
        raise CommandError(
            "QEMU cannot stop a running program on request, so it cannot be sampled.\n"
            "Use `py-stack` at a breakpoint, or sample on real hardware."
        )
