"""GDB as the launcher drives it: attaching, opening a core, and letting go."""

from __future__ import annotations

import contextlib
import signal

import gdb
from pyunwind_gdb_adapter import GdbTarget
from pyunwind_gdb_query import ask

from pyunwind.errors import CommandError
from pyunwind.launcher.driver import CRASHES, WITHHELD, Refused, drive


def _open(command: str) -> None:
    try:
        gdb.execute(command)
    except gdb.error as error:
        if not gdb.selected_inferior().threads():
            raise Refused(error) from None
    if not gdb.selected_inferior().threads():
        raise Refused("it has no threads")


def _signal_of(thread: gdb.InferiorThread) -> tuple[int, int]:
    """The number and the sender of the signal that it is stopped for."""
    with contextlib.suppress(gdb.error, TypeError):
        thread.switch()
        info = gdb.convenience_variable("_siginfo")
        return int(info["si_signo"]), int(info["_sifields"]["_kill"]["si_pid"])
    return 0, 0


class GdbBackend:
    def attach(self, pid: int, was_stopped: bool) -> None:
        gdb.execute("handle all SIGINT nostop noprint pass")
        gdb.execute(f"handle {' '.join(CRASHES + WITHHELD)} stop")
        _open(f"attach {pid}")

    def open_core(self, path: str, executable: str | None) -> None:
        _open(f"core-file {path}")  # the executable came on GDB's command line

    def target(self) -> GdbTarget:
        inferior = gdb.selected_inferior()
        if not inferior.threads():
            raise CommandError("The process has exited.\nLook for a core.")
        return GdbTarget(inferior)

    def stop_senders(self) -> list[int]:
        signals = map(_signal_of, gdb.selected_inferior().threads())
        return [sender for number, sender in signals if number == signal.SIGSTOP]

    def detach(self) -> None:
        ask("handle SIGTSTP SIGTTIN SIGTTOU nopass")
        ask("detach")
        gdb.flush()


def main() -> None:
    drive(GdbBackend())
