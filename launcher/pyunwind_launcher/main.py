"""The launcher's entry: chooses what to run, and turns its result into an exit status."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from pyunwind import VERSION
from pyunwind.errors import CommandError, reason_of
from pyunwind_launcher.console import ShellConsole, complain
from pyunwind_launcher.exit_status import Exit, ExitCode
from pyunwind_launcher.interruptions import Interruptions

if TYPE_CHECKING:
    from argparse import Namespace

    from pyunwind.commands.command import Command


def _overview() -> str:
    from pyunwind_launcher.arguments import commands

    rows = "".join(f"  {name:<9}{load().summary}\n" for name, load in commands().items())
    return (
        "Python stacks, values and profiles, of a running process or a core.\n\n"
        "usage: pyunwind COMMAND [ARGUMENT...]\n"
        "       pyunwind COMMAND --help\n"
        "       pyunwind --version\n\n"
        f"{rows}\n"
        "Exit status: 0 success, 1 failure, 2 a usage error, 3 an incomplete result,\n"
        "4 the process crashed while it was sampled, 128+N ended by signal N.\n"
    )


def _show(text: str) -> Exit:
    console = ShellConsole()
    console.write(text)
    return Exit(ExitCode.PIPE_CLOSED if console.is_closed else ExitCode.SUCCESS)


def _run_on_several(
    command: Command[Any], options: Namespace, interruptions: Interruptions
) -> Exit:
    from pyunwind_launcher import shell_library

    if not shell_library.is_available():
        return Exit(
            ExitCode.FAILURE,
            "Several processes, or a PROGRAM, need pyunwind's own reader, which cannot be loaded.\n"
            "Install libelf and libdw, and if pyunwind was built without them, build it again.",
        )
    if "stopping" in options:
        from pyunwind_launcher import sample_several

        return sample_several.run(command, options, interruptions)
    from pyunwind_launcher import read_several

    return read_several.run(command, options)


def _with_children_named(result: Exit, options: Namespace) -> Exit:
    """The work that the user is after may be in a worker, or the process may be a wrapper."""
    from pyunwind_launcher.process_tree import children_note, python_descendants

    if options.pid is None or "subprocesses" not in options or result.code > ExitCode.CRASHED:
        return result
    note = children_note(python_descendants(options.pid), "runs")
    return result._replace(message=f"{result.message}\n{note}")


def _run(tree: str, words: list[str], interruptions: Interruptions) -> Exit:
    # These take long enough to import that Ctrl-C must already be handled.
    from pyunwind_launcher import arguments, launch, running

    if not words:
        return Exit(ExitCode.USAGE, "pyunwind needs a command.\nSee `pyunwind --help`.")
    if words[0] == "--version":
        return _show(f"pyunwind {VERSION}\n")
    if words[0] in ("-h", "--help", "help"):
        if len(words) == 1:
            return _show(_overview())
        words = [words[1], "--help"]
    try:
        command, options = arguments.parse(words)
    except CommandError as error:
        return Exit(ExitCode.USAGE, str(error))
    if options.help:
        return _show(f"{command.summary}\n\n{command.help_text()}")
    if "pid" in options:
        if arguments.is_for_several(options):
            return _run_on_several(command, options, interruptions)
        return _with_children_named(launch.run(tree, words, options, interruptions), options)
    options.plugin_folder = tree
    return running.run_command(command, ShellConsole(options), options)


def _fill_standard_streams() -> None:
    """A closed one would otherwise become the next file that is opened."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def main(tree: str, words: list[str]) -> int:
    """`tree` is PREFIX/share/pyunwind."""
    _fill_standard_streams()
    interruptions = Interruptions()
    try:
        result = _run(tree, words, interruptions)
    except KeyboardInterrupt:
        result = Exit(ExitCode.INTERRUPTED)
    except OSError as error:  # such as a limit on open files
        cause = f"The system refused a request: {reason_of(error)}."
        result = Exit(ExitCode.FAILURE, f"{cause}\nFix that and try again.")
    except Exception as error:
        from pyunwind.commands.command import explain

        result = Exit(ExitCode.FAILURE, explain(error))
    complain(result.message)
    interruptions.die_if_asked()
    return int(result.code)
