"""The launcher's command lines: each command's own options, and those that name a target."""

from __future__ import annotations

import argparse
import contextlib
import functools
import importlib
import os
import shlex
from typing import Any, Callable

from pyunwind.commands.command import Command, positive_integer
from pyunwind.errors import CommandError
from pyunwind_launcher.core_options import add_core_options

_DEBUGGER = "[--debugger gdb|lldb|PATH]"


class _AddProcess(argparse.Action):
    def __call__(
        self, parser: Any, options: argparse.Namespace, pid: Any, option: str | None = None
    ) -> None:
        options.pids = list(dict.fromkeys([*options.pids, pid]))
        options.pid = options.pids[0]


def _add_process_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "-p",
        "--pid",
        action=_AddProcess,
        type=positive_integer,
        help="the running process to read",
    )
    add("--debugger", help="go through gdb, lldb, or the program of that name or path")
    parser.set_defaults(core=None, executable=None, pids=[], program=None)


def _add_tree_options(parser: argparse.ArgumentParser) -> None:
    _add_process_options(parser)
    parser.add_argument(
        "--subprocesses",
        action="store_true",
        help="also take every Python process that descends from those; -p can be repeated too",
    )


def _add_stack_options(parser: argparse.ArgumentParser) -> None:
    _add_tree_options(parser)
    add_core_options(parser)
    parser.add_argument(
        "--thread",
        dest="named_threads",
        action="append",
        default=[],
        metavar="THREAD",
        help="show this thread; with a CORE, use this to give a thread's name",
    )


def _add_info_options(parser: argparse.ArgumentParser) -> None:
    _add_tree_options(parser)
    add_core_options(parser)
    parser.add_argument("files", nargs="*", help=argparse.SUPPRESS)


def _add_show_options(parser: argparse.ArgumentParser) -> None:
    _add_process_options(parser)
    add_core_options(parser)
    parser.add_argument("first_word", nargs="?", help=argparse.SUPPRESS)


def _take_files(options: argparse.Namespace, words: list[str]) -> list[str]:
    """Takes CORE [EXECUTABLE] from the words, unless there is a process. Returns the rest."""
    if options.pid is not None:
        return words
    if not words:
        raise CommandError("There is nothing to read.\nGive -p PID, or a core file.")
    options.core, *rest = words
    if rest and not _is_surely_a_thread(rest[0]):
        options.executable = rest.pop(0)
    return rest


def _is_surely_a_thread(word: str) -> bool:
    return (word == "all" or word.isdigit() or word.startswith("name:")) and not os.path.isfile(
        word
    )


def _settle_stack(options: argparse.Namespace) -> None:
    options.threads = _take_files(options, options.threads) + options.named_threads or ["all"]
    with contextlib.suppress(OSError):  # a compressed one does not look like a core
        output = os.path.expanduser(options.output or "")
        if options.core and os.path.samefile(options.core, output):
            raise CommandError("-o would replace the core.\nGive -o another name.")


def _settle_info(options: argparse.Namespace) -> None:
    if rest := _take_files(options, options.files):
        raise CommandError(f"Unexpected argument {rest[0]!r}.\nGive -p PID, or CORE [EXECUTABLE].")


def _settle_show(options: argparse.Namespace) -> None:
    if len(options.pids) > 1:
        raise CommandError("`show` reads one process at a time.\nRun it once for each.")
    words = [word for word in (options.first_word, options.expression) if word is not None]
    if options.pid is None:
        _take_files(options, words[:1])
    elif len(words) > 1:
        raise CommandError(f"Unexpected argument {words[1]!r}.\nQuote the whole expression.")
    else:
        options.expression = options.first_word
    if options.c:
        raise CommandError(
            "--c needs a debugger's prompt.\nGive an address, as in `at(0x7f31c2a0)`."
        )


def _settle_sample(options: argparse.Namespace) -> None:
    if options.pid is None and not options.program:
        raise CommandError(
            "Only a running process can be sampled.\nGive -p PID, or `-- PROGRAM` to start one."
        )


def _settle_profile(options: argparse.Namespace) -> None:
    if options.file is None:
        raise CommandError(
            "There is no profile to show.\n"
            "Give a FILE, such as `pyunwind sample -p PID -o run.tach` writes."
        )


def _load(module: str) -> Command[Any]:
    command: Command[Any] = importlib.import_module(module).COMMAND
    return command


def _extend(
    module: str,
    summary: str,
    usage: list[str],
    details: str,
    settle: Callable[[argparse.Namespace], None],
    add_own_options: Callable[[argparse.ArgumentParser], None] | None = None,
) -> Command[Any]:
    """`settle` checks the launcher's own arguments, and turns them into the command's."""
    command = _load(f"pyunwind.commands.{module}")

    def add_options(parser: argparse.ArgumentParser) -> None:
        if add_own_options:
            add_own_options(parser)
        command.add_options(parser)

    def check(options: argparse.Namespace) -> None:
        settle(options)
        command.check(options)

    name = command.name.replace("py-", "pyunwind ")
    synopsis = f"\n       {name} ".join(usage)
    return Command(name, summary, synopsis, details, add_options, command.execute, check)


def commands() -> dict[str, Callable[[], Command[Any]]]:
    """To import them all would take longer than to run most."""
    return {
        "stack": lambda: _extend(
            "stack",
            "Show the Python stacks of a process or a core.",
            ["-p PID [THREAD...] [OPTION...]", "CORE [EXECUTABLE] [THREAD...] [OPTION...]"],
            "It shows all threads unless some are named. The innermost frame comes first.\n"
            "A core may be compressed with zstd, lz4, xz or gzip.",
            _settle_stack,
            _add_stack_options,
        ),
        "show": lambda: _extend(
            "show",
            "Show a Python value, or a frame's variables, in a process or a core.",
            ["-p PID [OPTION...] [EXPRESSION]", "CORE [OPTION...] [EXPRESSION]"],
            "The frame is the innermost of the main thread, or of the one that crashed.\n"
            "Quote the expression, as in: pyunwind show -p 4242 'self.jobs[0]'\n"
            "No code runs in the target, so a property or a call is refused.",
            _settle_show,
            _add_show_options,
        ),
        "sample": lambda: _extend(
            "sample",
            "Profile a process, and show its hottest functions.",
            ["-p PID [COUNT] [OPTION...]", "[COUNT] [OPTION...] -- PROGRAM [ARGUMENT...]"],
            "Ctrl-C, an exit or a crash ends the run early, with the profile so far.\n"
            "Other signals reach the process as usual, and it runs on afterwards.\n"
            "A PROGRAM is sampled until it exits. It gets Ctrl-C, and its exit status is ours.",
            _settle_sample,
            _add_tree_options,
        ),
        "profile": lambda: _extend(
            "profile",
            "Show or export a saved profile. It needs no debugger.",
            ["FILE [OPTION...]"],
            "With -o, nothing is shown unless another option asks for a view.",
            _settle_profile,
        ),
        "info": lambda: _extend(
            "info",
            "Show which Python a process or a core has, and how it is read.",
            [f"-p PID {_DEBUGGER}", f"CORE [EXECUTABLE] {_DEBUGGER}"],
            "If none was found, the error says what was tried.",
            _settle_info,
            _add_info_options,
        ),
        "merge": lambda: _load("pyunwind_launcher.merging"),
        "setup": lambda: _load("pyunwind_launcher.setup"),
    }


@functools.lru_cache(maxsize=None)
def command_named(name: str) -> Command[Any]:
    return commands()[name]()


def _parse_program(command: Command[Any], words: list[str]) -> argparse.Namespace | None:
    """None if there is no PROGRAM: with -p, `--` only ends the options."""
    if words[0] != "sample" or "--" not in words:
        return None
    end = words.index("--")
    options, program = command.parse(shlex.join(words[1:end])), words[end + 1 :]
    if options.pid is None:
        options.program = program
        return options
    if program and not program[0].isdigit():
        raise CommandError("There is both a -p and a PROGRAM to start.\nLeave one out.")
    return None


def is_for_several(options: argparse.Namespace) -> bool:
    """A PROGRAM counts, since it can exec another."""
    return len(options.pids) > 1 or getattr(options, "subprocesses", False) or bool(options.program)


def _check_several(options: argparse.Namespace) -> None:
    if "pid" not in options or not is_for_several(options):
        return
    if options.core:
        raise CommandError("A core holds one process.\nLeave out --subprocesses.")
    if options.debugger:
        raise CommandError(
            "A debugger takes one process at a time, which must be running.\nLeave out --debugger."
        )


def parse(words: list[str]) -> tuple[Command[Any], argparse.Namespace]:
    """Every CommandError from here is a usage error."""
    if words[0] not in commands():
        raise CommandError(
            f"pyunwind has no command {words[0]!r}.\nStart with one of: {', '.join(commands())}."
        )
    command = command_named(words[0])
    options = _parse_program(command, words) or command.parse(shlex.join(words[1:]))
    if not options.help:
        command.check(options)
        _check_several(options)
    return command, options
