"""Puts the commands, and their completion, in GDB's command table."""

from __future__ import annotations

from typing import Any

import gdb

from pyunwind.commands.registry import COMMANDS, OTHER_NAMES
from pyunwind.errors import CommandError
from pyunwind_gdb_plugin.adapter import GdbDebugger
from pyunwind_gdb_plugin.query import ask
from pyunwind_gdb_plugin.tab import gdb_matches


def _register(command: Any) -> None:
    class Registered(gdb.Command):  # type: ignore[misc]
        __doc__ = f"{command.summary}\n{command.help_text()}".rstrip()

        def invoke(self, argument: str, from_tty: bool) -> None:
            self.dont_repeat()
            try:
                command.run(GdbDebugger(from_tty), argument)
            except CommandError as error:
                raise gdb.GdbError(str(error)) from None

        def complete(self, text: str, word: str | None) -> list[str]:
            if word is None:  # GDB first asks without one, to learn where words break
                return []
            return gdb_matches(command, GdbDebugger(from_tty=False), text, word)

    Registered(command.name, gdb.COMMAND_STACK)


def register_commands() -> None:
    for command in COMMANDS:
        _register(command)
    # A script that is loaded later simply replaces these.
    for command in OTHER_NAMES:
        if command.name not in ask(f"complete {command.name}").split():
            _register(command)
