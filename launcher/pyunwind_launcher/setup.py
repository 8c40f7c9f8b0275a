"""pyunwind setup: has the user's debuggers load the plugin when they start."""

from __future__ import annotations

import argparse
import codecs
import os
import re

from pyunwind.commands.command import Command, console_style
from pyunwind.commands.result import Result
from pyunwind.debugger import Console
from pyunwind.errors import CommandError, reason_of
from pyunwind.system.output import OutputFile, WriteError
from pyunwind.system.regular_files import open_regular
from pyunwind_launcher import init_text
from pyunwind_launcher.debuggers import KINDS


def _init_files(kind: str, home: str) -> tuple[list[str], list[str]]:
    """Those that the debugger reads, and those that it may have read before."""
    if kind == "lldb":
        # The program `lldb` reads the second instead of the first, and lldb-dap does not.
        usual, special = (os.path.join(home, name) for name in (".lldbinit", ".lldbinit-lldb"))
        return [usual, *filter(os.path.exists, [special])], []
    folders = [os.environ.get("XDG_CONFIG_HOME"), os.path.join(home, ".config")]
    paths = [os.path.join(folder, "gdb", "gdbinit") for folder in folders if folder]
    dotfile = os.path.join(home, ".gdbinit")
    read = paths[0] if os.path.exists(paths[0]) else dotfile
    return [read], [path for path in dict.fromkeys([*paths, dotfile]) if path != read]


def _loading_line(kind: str, tree: str) -> bytes:
    path = os.fsencode(os.path.join(tree, f"pyunwind_{kind}.py"))
    if re.search(rb"[\r\n`]", path):  # some releases of LLDB evaluate what is between backticks
        raise CommandError(
            f"An init file cannot load {tree!r}: it has a line break or a backtick.\n"
            "Move pyunwind elsewhere."
        )
    if kind == "gdb":
        return b"source " + path  # it takes the rest of the line as it is
    return b'command script import "' + re.sub(rb'["\\]', rb"\\\g<0>", path) + b'"'


def _read(path: str) -> bytes | None:
    if not os.path.exists(path):
        return None
    if os.path.isfile(path) and not os.path.getsize(path):
        return b""
    with open_regular(path) as file:
        return file.read()


def _write(path: str, text: bytes | None) -> None:
    if text is None:
        os.unlink(os.path.realpath(path))
    elif os.path.exists(path) and os.stat(path).st_nlink > 1:
        with open(path, "r+b") as file:  # a new file would leave its other names behind
            file.write(text)
            file.truncate()
    else:
        with OutputFile(path) as output:
            output.write([text])


def _add(path: str, line: bytes, kind: str) -> str:
    before = _read(path)
    if before and b"\0" in before:
        raise ValueError("it is UTF-16 or binary, which the debugger cannot read either")
    if before and kind == "gdb" and before.startswith(codecs.BOM_UTF8):
        raise ValueError("it starts with a byte-order mark, at which GDB stops reading it")
    after = init_text.with_line(before, line, kind)
    if line not in map(bytes.strip, after.splitlines()):
        for script in init_text.loaded_scripts(after):
            if script.startswith(("/", "~")) and not os.path.exists(os.path.expanduser(script)):
                raise ValueError(f"a line that setup did not write loads {script!r}, which is gone")
        return f"{path} already loads a pyunwind, by a line that setup did not write."
    if after == before:
        return f"{path} already loads pyunwind."
    _write(path, after)
    return f"{path} now loads {'this copy of ' if init_text.loads_plugin(before) else ''}pyunwind."


def _remove(path: str) -> str | None:
    before = _read(path)
    after = init_text.without_line(before)
    if after != before:
        _write(path, after)
    if init_text.loads_plugin(after):
        return f"{path} still loads pyunwind, by a line that setup did not write."
    return None if after == before else f"{path} no longer loads pyunwind."


def _edit(path: str, line: bytes | None, kind: str) -> str | None:
    """Adds the line, or with None removes ours. Returns what to tell the user."""
    try:
        return _remove(path) if line is None else _add(path, line, kind)
    except WriteError as error:
        cause = error.cause
    except (OSError, ValueError) as error:
        cause = f"Cannot change {path!r}: {reason_of(error)}."
    by_hand = (
        f"add this line yourself: {os.fsdecode(line)}" if line else "remove the line yourself."
    )
    raise CommandError(f"{cause}\nFix that, or {by_hand}")


def _execute(console: Console, options: argparse.Namespace) -> Result:
    home = os.environ.get("HOME")
    if not home or not os.path.isdir(home):
        raise CommandError("HOME is not a folder, so the init files cannot be found.\nSet HOME.")
    news, failures = [], []
    for kind in [options.debugger] if options.debugger else KINDS:
        current, former = _init_files(kind, home)
        line = None if options.remove else _loading_line(kind, options.plugin_folder)
        for path in [*current, *filter(os.path.isfile, former if options.remove else [])]:
            try:
                news.append(_edit(path, line, kind))
            except CommandError as error:  # which is no reason to leave the other files
                failures.append(str(error))
    told = [*filter(None, news)] or ([] if failures else ["No init file loads pyunwind."])
    texts = [f"{console_style(console).plain(text)}\n" for text in told]
    return Result(texts, failure=CommandError("\n".join(failures)) if failures else None)


def _add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--remove", action="store_true", help="remove the line that setup added")
    parser.add_argument("--debugger", choices=KINDS, help="change only this debugger's init file")


COMMAND = Command(
    name="pyunwind setup",
    summary="Have GDB and LLDB load the plugin whenever they start.",
    usage="[--remove] [--debugger gdb|lldb]",
    details=(
        "It adds one line and a comment to your init files, and changes nothing else.\n"
        "Run it again after moving pyunwind."
    ),
    add_options=_add_options,
    execute=_execute,
)
