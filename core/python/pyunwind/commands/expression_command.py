"""A command whose line ends in an expression, which keeps its own quotes."""

from __future__ import annotations

import argparse
import re

from pyunwind.commands.command import Command
from pyunwind.debugger import Debugger
from pyunwind.errors import CommandError

_SHELL_WORD = re.compile(r"""\s*((?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)(?!\S)""")
_LATE_OPTION = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\s(--\w+)""")


class ExpressionCommand(Command[Debugger]):
    """Its one positional argument is named `expression`."""

    def split(self, line: str) -> tuple[str, str]:
        """The options, and the rest. `-x` is an expression, and `--` ends the options."""
        takes_value = {n for each in self.actions() if each.nargs != 0 for n in each.option_strings}
        end, is_value = 0, False
        while word := _SHELL_WORD.match(line, end):
            if not (is_value or word[1].startswith("--") or word[1] == "-h"):
                break
            if word[1] == "--":
                return line[:end], line[word.end() :].lstrip()
            end, is_value = word.end(), not is_value and word[1] in takes_value
        return (line, "") if is_value else (line[:end], line[end:].lstrip())

    def parse(self, arguments: str) -> argparse.Namespace:
        head, expression = self.split(arguments)
        names = {name for action in self.actions() for name in action.option_strings}
        for late in names.intersection(_LATE_OPTION.findall(expression)):
            raise CommandError(
                f"{self.name}: {late} comes after the expression, which is the rest of the line.\n"
                f"Put it first: `{self.name} {late} ...`."
            )
        options = super().parse(head)
        options.expression = expression.strip() or None
        return options
