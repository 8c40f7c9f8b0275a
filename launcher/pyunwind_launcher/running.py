"""Runs one command for a shell, in the launcher or in a debugger, and words its failure."""

from __future__ import annotations

import argparse
import os
import re
import shlex
import tempfile
from typing import Any

from pyunwind.commands.command import Command, explain
from pyunwind.commands.profile_files import UnsavedProfile
from pyunwind.errors import CommandError
from pyunwind.formats import tachyon
from pyunwind.profiles import last_profile
from pyunwind.system.output import OutputFile
from pyunwind_launcher.console import ShellConsole
from pyunwind_launcher.exit_status import Result, Status

# The commands give their advice to someone at a debugger's prompt.
_REWORDINGS = (
    (r"^Select a Python process, or let this one run", "Give a Python process, or wait"),
    (r"^Try at another stop", "Try again"),
    (r"`bt`", "a debugger's `bt`"),
    (r"`py-stack all`", "`pyunwind stack`"),
    (r"`py-sample\b", "`pyunwind sample -p PID"),
    (r"`py-(stack|profile|info)\b", r"`pyunwind \1"),
)


def failure(error: BaseException) -> Result:
    cause, newline, advice = explain(error).partition("\n")
    for pattern, replacement in _REWORDINGS:
        advice = re.sub(pattern, replacement, advice)
    return Result(Status.FAILURE, cause + newline + advice)


def _rescue() -> str:
    """A new profile would end with the debugger, so one that was not written goes elsewhere."""
    try:
        path = os.path.join(tempfile.gettempdir(), f"pyunwind-{os.urandom(4).hex()}.tach")
        os.umask(0o077)
        with OutputFile(path) as file:
            file.write(tachyon.export(last_profile.get().profile))
    except (OSError, CommandError):
        return "The temporary folder could not take the profile either. Make room and try again."
    return f"The profile can still be saved, with `pyunwind profile {shlex.quote(path)} -o FILE`."


def run_command(
    command: Command[Any], console: ShellConsole, options: argparse.Namespace
) -> Result:
    try:
        command.execute(console, options)
    except KeyboardInterrupt:
        return Result(Status.INTERRUPTED)
    except Exception as error:
        if console.is_only_output_closed():
            return Result(Status.PIPE_CLOSED)
        if isinstance(error, UnsavedProfile) and "pid" in options:
            if console.interrupted():
                return Result(Status.INTERRUPTED, error.cause)
            return Result(Status.FAILURE, f"{error.cause}\n{_rescue()}")
        return failure(error)
    return Result(Status.PIPE_CLOSED if console.is_closed else Status.SUCCESS)
