"""The changes that sampling makes to GDB's state. `cleanup` undoes each."""

from __future__ import annotations

import contextlib

import gdb

from pyunwind_gdb_plugin.query import execute, setting

_SAMPLING_SETTINGS = {
    "suppress-cli-notifications": "on",
    "print thread-events": "off",
    "print inferior-events": "off",
    "scheduler-locking": "off",
    "schedule-multiple": "off",
    "follow-fork-mode": "parent",
}
# GDB 10 hides hardware breakpoints from Python.
_CODE_BREAKPOINTS = (gdb.BP_BREAKPOINT, getattr(gdb, "BP_HARDWARE_BREAKPOINT", None))


def prepare_settings(cleanup: contextlib.ExitStack) -> None:
    for name, value in _SAMPLING_SETTINGS.items():
        change(cleanup, name, value)


def change(cleanup: contextlib.ExitStack, name: str, value: str) -> None:
    before = setting(name)
    if isinstance(before, bool):
        before = "on" if before else "off"
    if before not in (None, value):
        with contextlib.suppress(gdb.error):  # not every target can lock its scheduler
            execute(f"set {name} {value}")
            cleanup.callback(_restore, name, str(before))


def _restore(name: str, value: str) -> None:
    with contextlib.suppress(gdb.error):
        execute(f"set {name} {value}")


def catch(cleanup: contextlib.ExitStack, signals: str) -> int:
    """Makes GDB stop for signals in silence. Returns the number of the catchpoint.

    Only a catchpoint does: the notice of a signal escapes both `to_string` and the settings.
    """
    cleanup.callback(gdb.set_convenience_variable, "bpnum", gdb.convenience_variable("bpnum"))
    execute(f"catch signal {signals}")
    number = int(gdb.convenience_variable("bpnum"))
    cleanup.callback(execute, f"delete {number}")
    for point in gdb.breakpoints():
        if point.number == number:
            point.silent = True
            break
    else:  # GDB 10 hides catchpoints from Python
        execute(f"commands {number}\nsilent\nend")
    return number


def select(thread: gdb.InferiorThread | None) -> None:
    if thread is not None and thread.is_valid():
        thread.switch()


def pin_thread(cleanup: contextlib.ExitStack) -> int:
    """Returns the selected thread's address. A `jump` there now stops at once, and unseen."""
    for point in gdb.breakpoints():
        if point.enabled and point.type in _CODE_BREAKPOINTS:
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
