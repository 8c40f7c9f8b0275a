"""Runs a command on an ELF core, with no debugger."""

from __future__ import annotations

import argparse
import contextlib
from typing import Any, Iterator

from pyunwind.commands.command import Command
from pyunwind.debugger import Debugger
from pyunwind.errors import CommandError
from pyunwind_launcher import running
from pyunwind_launcher.console import ShellConsole
from pyunwind_launcher.core_target import CoreTarget
from pyunwind_launcher.cores import Core
from pyunwind_launcher.exit_status import Exit


class _CoreShell(ShellConsole, Debugger):
    def __init__(self, target: CoreTarget, options: argparse.Namespace) -> None:
        super().__init__(options)
        self._target = target

    @contextlib.contextmanager
    def target(self) -> Iterator[CoreTarget]:
        """Ctrl-C in a read from a file must not pass for memory that the core lacks."""
        try:
            with self._target.guard.catching():
                yield self._target
        finally:
            if failure := self._target.guard.take():
                raise failure


@contextlib.contextmanager
def opened(core: Core, options: argparse.Namespace) -> Iterator[CoreTarget]:
    target = CoreTarget(options.core, core.descriptor, core.executable, options.sysroot)
    with contextlib.closing(target):
        if getattr(options, "native", False) and target.has_wrong_executable():
            raise CommandError(
                f"{options.executable!r} is not the build that ran, so native frames would be"
                " wrong.\nGive that build, or leave out the executable or --native."
            )
        yield target


def run(command: Command[Any], target: CoreTarget, options: argparse.Namespace) -> Exit:
    return running.run_command(command, _CoreShell(target, options), options)
