"""Runs one command for a shell, prints its result and chooses the exit code."""

from __future__ import annotations

import argparse
import contextlib
import os
import shlex
from typing import Any

from pyunwind.commands.command import Command, explain
from pyunwind.commands.result import Status, print_result
from pyunwind.errors import CommandError
from pyunwind_launcher.console import ShellConsole
from pyunwind_launcher.exit_status import Exit, ExitCode

_EXIT_CODES = {
    Status.SUCCESS: ExitCode.SUCCESS,
    Status.INCOMPLETE: ExitCode.INCOMPLETE,
    Status.INTERRUPTED: ExitCode.INTERRUPTED,
}


def _rescue() -> str:
    """A new profile would end with the debugger, so one that was not written goes elsewhere."""
    import tempfile

    from pyunwind.formats import tachyon
    from pyunwind.profiles import last_profile
    from pyunwind.system.output import OutputFile

    try:
        with contextlib.ExitStack() as on_failure:
            descriptor, path = tempfile.mkstemp(".tach", "pyunwind-")
            os.close(descriptor)
            on_failure.callback(os.unlink, path)
            with OutputFile(path) as file:
                file.write(tachyon.export(last_profile.get().profile))
            on_failure.pop_all()
    except (OSError, CommandError):
        return "The temporary folder could not take the profile either. Make room and try again."
    return f"The profile can still be saved, with `pyunwind profile {shlex.quote(path)} -o FILE`."


def run_command(command: Command[Any], console: ShellConsole, options: argparse.Namespace) -> Exit:
    try:
        result = command.execute(console, options)
        print_result(result, console)
    except KeyboardInterrupt:
        return Exit(ExitCode.INTERRUPTED)
    except Exception as error:
        from pyunwind.commands.profile_files import UnsavedProfile

        if console.is_only_output_closed():
            return Exit(ExitCode.PIPE_CLOSED)
        if isinstance(error, UnsavedProfile) and "pid" in options:
            if console.interrupted():
                return Exit(ExitCode.INTERRUPTED, error.cause)
            return Exit(ExitCode.FAILURE, f"{error.cause}\n{_rescue()}")
        return Exit(ExitCode.FAILURE, explain(error))
    return Exit(ExitCode.PIPE_CLOSED if console.is_closed else _EXIT_CODES[result.status])
