"""The commands, which each adapter registers with its debugger."""

from pyunwind.commands import info, profile, sample, stack
from pyunwind.commands.command import Command

__all__ = ["COMMANDS", "Command"]

COMMANDS = (stack.COMMAND, sample.COMMAND, profile.COMMAND, info.COMMAND)
