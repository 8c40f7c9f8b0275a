"""The commands, which each adapter registers with its debugger."""

from pyunwind.commands import (
    breaks,
    frame,
    info,
    profile,
    sample,
    settings,
    show,
    source,
    stack,
    steps,
)
from pyunwind.commands.command import Command
from pyunwind.commands.other_names import OTHER_NAMES

__all__ = ["COMMANDS", "OTHER_NAMES", "Command"]

COMMANDS = (
    stack.COMMAND,
    frame.COMMAND,
    source.COMMAND,
    show.COMMAND,
    settings.COMMAND,
    breaks.COMMAND,
    *steps.COMMANDS,
    sample.COMMAND,
    profile.COMMAND,
    info.COMMAND,
)
