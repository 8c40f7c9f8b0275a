"""The launcher's entry: chooses what to run, and turns its result into an exit status."""

from __future__ import annotations

import os

from pyunwind import VERSION
from pyunwind.errors import CommandError, reason_of
from pyunwind_launcher.console import ShellConsole, complain
from pyunwind_launcher.exit_status import Exit, ExitCode
from pyunwind_launcher.interruptions import Interruptions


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
        return launch.run(tree, words, options, interruptions)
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
