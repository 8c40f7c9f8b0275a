"""GDB as the launcher drives it: attaching, opening a core, and letting go."""

from __future__ import annotations

import contextlib
import signal

import gdb

from pyunwind.errors import CommandError
from pyunwind.machine import CRASH_SIGNALS
from pyunwind_gdb_plugin.adapter import GdbTarget
from pyunwind_gdb_plugin.query import ask
from pyunwind_launcher.driver import WITHHELD, Refused, StopSignal, drive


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
        # GDB 10's convenience_variable would lay it out for the machine assumed before the attach.
        info = gdb.parse_and_eval("$_siginfo")
        return int(info["si_signo"]), int(info["_sifields"]["_kill"]["si_pid"])
    return 0, 0


class GdbBackend:
    def attach(self, pid: int, was_stopped: bool) -> None:
        gdb.execute("handle all SIGINT nostop noprint pass")
        gdb.execute(f"handle {' '.join(CRASH_SIGNALS + WITHHELD)} stop")
        _open(f"attach {pid}")

    def open_core(self, path: str, executable: str | None) -> None:
        _open(f"core-file {path}")  # the executable came on GDB's command line

    def target(self) -> GdbTarget:
        inferior = gdb.selected_inferior()
        if not inferior.threads():
            raise CommandError("The process has exited.\nLook for a core.")
        return GdbTarget(inferior)

    def stop_signals(self) -> list[StopSignal]:
        threads = gdb.selected_inferior().threads()
        return [StopSignal(thread.ptid[1], *_signal_of(thread)) for thread in threads]

    def detach(self, stop: StopSignal | None) -> None:
        for thread in gdb.selected_inferior().threads():
            if stop and thread.ptid[1] == stop.tid:
                thread.switch()
                ask(f"queue-signal {signal.Signals(stop.number).name}")
        # A failed assertion then ends only the command, as Ctrl-C would.
        for setting in ("quit no", "corefile no", "backtrace off"):
            ask(f"maint set internal-error {setting}")
        try:
            gdb.execute("detach", to_string=True)
        except (gdb.error, KeyboardInterrupt) as error:
            raise Refused(str(error) or "an internal error") from None
        gdb.flush()


def main() -> None:
    drive(GdbBackend())
