"""What all commands share: option parsing, help, and turning any failure into a CommandError."""

from __future__ import annotations

import argparse
import functools
import os
import shlex
from typing import Callable, Generic, NoReturn, TypeVar

from pyunwind.commands.result import Result, print_result
from pyunwind.debugger import Console
from pyunwind.errors import INTERRUPTED, CommandError
from pyunwind.text import Style, console_encoding
from pyunwind.text import console_style as console_style

Host = TypeVar("Host", bound=Console)  # what a command needs: a whole Debugger, or a Console


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CommandError(f"{self.prog}: {message}.\nSee `{self.prog} --help`.")


class Command(Generic[Host]):
    def __init__(
        self,
        name: str,
        summary: str,
        usage: str,
        details: str,
        add_options: Callable[[argparse.ArgumentParser], None],
        execute: Callable[[Host, argparse.Namespace], Result],
        check: Callable[[argparse.Namespace], None] = lambda options: None,
    ) -> None:
        """`check` refuses options that do not go together. It touches no file and no target."""
        self.name = name
        self.summary = summary
        self.add_options = add_options
        self.execute = execute
        self.check = check
        self._parser = _Parser(
            prog=name,
            usage=f"{name} {usage}".strip(),
            epilog=details,
            add_help=False,
            allow_abbrev=False,  # or each new option could break someone's script
            formatter_class=functools.partial(argparse.RawDescriptionHelpFormatter, width=80),
        )
        # From 3.14, argparse colours its help by looking at a stream that may not be the console.
        vars(self._parser)["color"] = False
        self._parser.set_defaults(command_name=name)
        add_options(self._parser)
        self._parser.add_argument("-h", "--help", action="store_true", help="show this text")

    def help_text(self) -> str:
        """Without the summary, which each debugger's `help` prints before it."""
        return self._parser.format_help()

    def actions(self) -> list[argparse.Action]:
        """The options and arguments, which argparse has no public way to list."""
        return self._parser._actions

    def parse(self, arguments: str) -> argparse.Namespace:
        try:
            words = shlex.split(arguments)
        except ValueError as error:
            self._parser.error(str(error).lower())
        if "--" in words:  # which intermixed parsing mishandles
            return self._parser.parse_args(words)
        return self._parser.parse_intermixed_args(words)

    def run(self, debugger: Host, arguments: str) -> None:
        """Runs a line typed at a debugger's prompt. Raises nothing but CommandError."""
        try:
            options = self.parse(arguments)
            if options.help:
                debugger.write(f"{self.summary}\n\n{self.help_text()}")
            else:
                self.check(options)
                print_result(self.execute(debugger, options), debugger)
        except (Exception, KeyboardInterrupt) as error:
            style = Style(encoding=console_encoding())
            lines = explain(error).split("\n")
            raise CommandError("\n".join(map(style.plain, lines))) from None


def explain(error: BaseException) -> str:
    if isinstance(error, CommandError):
        return str(error)
    if isinstance(error, KeyboardInterrupt):
        return INTERRUPTED
    if isinstance(error, MemoryError):
        return "The debugger ran out of memory.\nFree some memory and try again."
    import traceback

    place = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"Internal error at {os.path.basename(place.filename)}:{place.lineno}: {error!r}.\n"
        "This is a bug in pyunwind; please report it."
    )


def positive_integer(word: str) -> int:
    """An argparse type."""
    if not (word.isascii() and word.isdigit() and len(word) < 19 and int(word) > 0):
        raise argparse.ArgumentTypeError(f"expected a positive whole number, not {word!r}")
    return int(word)
