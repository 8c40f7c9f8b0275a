"""The changes that sampling makes to GDB's state. `cleanup` undoes each."""

from __future__ import annotations

import contextlib

import gdb
from pyunwind_gdb_query import execute

_SAMPLING_SETTINGS = {
    "suppress-cli-notifications": "on",
    "print thread-events": "off",
    "print inferior-events": "off",
    "scheduler-locking": "off",
    "schedule-multiple": "off",
    "follow-fork-mode": "parent",
}


def prepare_settings(cleanup: contextlib.ExitStack) -> None:
    for setting, value in _SAMPLING_SETTINGS.items():
        change(cleanup, setting, value)


def change(cleanup: contextlib.ExitStack, setting: str, value: str) -> None:
    before = gdb.parameter(setting)
    if isinstance(before, bool):
        before = "on" if before else "off"
    if before != value:
        with contextlib.suppress(gdb.error):  # not every target can lock its scheduler
            execute(f"set {setting} {value}")
            cleanup.callback(_restore, setting, str(before))


def _restore(setting: str, value: str) -> None:
    with contextlib.suppress(gdb.error):
        execute(f"set {setting} {value}")


def catch(cleanup: contextlib.ExitStack, signals: str) -> gdb.Breakpoint:
    """Makes GDB stop for signals in silence.

    Only a catchpoint does: the notice of a signal escapes both `to_string` and the settings.
    """
    cleanup.callback(gdb.set_convenience_variable, "bpnum", gdb.convenience_variable("bpnum"))
    execute(f"catch signal {signals}")
    catchpoint = gdb.breakpoints()[-1]
    cleanup.callback(catchpoint.delete)
    catchpoint.silent = True
    return catchpoint


def select(thread: gdb.InferiorThread | None) -> None:
    if thread is not None and thread.is_valid():
        thread.switch()


def pin_thread(cleanup: contextlib.ExitStack) -> int:
    """Returns the selected thread's address. A `jump` there now stops at once, and unseen."""
    for point in gdb.breakpoints():
        if point.enabled and point.type in (gdb.BP_BREAKPOINT, gdb.BP_HARDWARE_BREAKPOINT):
            point.enabled = False
            cleanup.callback(setattr, point, "enabled", True)
    pc = int(gdb.newest_frame().pc())
    pin = gdb.Breakpoint(f"*{pc:#x}", internal=True)
    cleanup.callback(pin.delete)
    pin.silent = True
    # On x86-64, a jump makes the kernel forget to restart an interrupted system call.
    with contextlib.suppress(ValueError):
        call, thread = int(gdb.newest_frame().read_register("orig_rax")), gdb.selected_thread()
        cleanup.callback(execute, f"with language c -- set $orig_rax = {call}")
        cleanup.callback(select, thread)
    return pc
