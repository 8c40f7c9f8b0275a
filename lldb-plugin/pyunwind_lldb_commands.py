"""Puts the commands in LLDB's command table."""

from __future__ import annotations

from typing import Any

import lldb
from pyunwind_lldb_adapter import LldbDebugger

from pyunwind.commands import COMMANDS
from pyunwind.errors import CommandError


def _command_class(command: Any) -> type:
    class Registered:
        def __init__(self, _debugger: lldb.SBDebugger, _session: object) -> None:
            pass

        def __call__(
            self,
            debugger: lldb.SBDebugger,
            arguments: str,
            context: lldb.SBExecutionContext,
            result: lldb.SBCommandReturnObject,
        ) -> None:
            try:
                command.run(LldbDebugger(debugger, context, result), arguments)
            except CommandError as error:
                result.SetError(str(error))
            else:
                result.SetStatus(lldb.eReturnStatusSuccessFinishResult)

        def get_short_help(self) -> str:
            return str(command.summary)

        def get_long_help(self) -> str:
            return str(command.help_text())

        def get_repeat_command(self, _command: str) -> str:
            return ""  # an empty line must not sample again

    return Registered


def register_commands(debugger: lldb.SBDebugger) -> None:
    for command in COMMANDS:
        # LLDB finds a command's class by its name.
        class_name = command.name.replace("-", "_")
        globals()[class_name] = _command_class(command)
        debugger.HandleCommand(
            f"command script add --overwrite --class {__name__}.{class_name} {command.name}"
        )
