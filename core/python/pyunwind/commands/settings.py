"""py-set."""

from __future__ import annotations

import argparse

from pyunwind.commands.command import Command
from pyunwind.commands.result import Result
from pyunwind.debugger import Debugger
from pyunwind.errors import CommandError

_MEANINGS = {
    "backtrace": "Python frames in the debugger's own `bt`",
    "values": "a `PyObject *` as its value, wherever the debugger prints one",
}


def _add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", nargs="?", choices=list(_MEANINGS), help="a setting; by default, show all")
    add("state", nargs="?", choices=["on", "off"], help="by default, show which it is")


def _execute(debugger: Debugger, options: argparse.Namespace) -> Result:
    switches = debugger.switches()
    if not switches:
        raise CommandError("py-set changes a debugger's own commands.\nRun it in GDB or LLDB.")
    if options.state:
        switches[options.name].turn(options.state == "on")
        return Result()
    return Result(
        f"{name:9} {'on' if switches[name].is_on() else 'off':3}  {meaning}\n"
        for name, meaning in _MEANINGS.items()
        if options.name in (None, name)
    )


COMMAND = Command(
    name="py-set",
    summary="Show Python frames and values in the debugger's own commands.",
    usage="[backtrace on|off | values on|off]",
    details="\n".join(f"{name}: {meaning}." for name, meaning in _MEANINGS.items())
    + "\nBoth start off. They need no process, so they can be set in an init file.",
    add_options=_add_options,
    execute=_execute,
)
