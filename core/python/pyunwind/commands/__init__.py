"""The commands, which each adapter registers with its debugger."""

from pyunwind.commands import info, stack
from pyunwind.commands.command import Command

__all__ = ["COMMANDS", "Command"]

COMMANDS = (stack.COMMAND, info.COMMAND)
