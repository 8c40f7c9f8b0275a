"""Puts the commands, and their completion, in LLDB's command table.

LLDB completes only a "parsed" command, whose line it then splits and checks by its own rules. So
each of ours is an alias of a parsed command. Completion goes by that command's options. But the
alias ends those options and opens a quote, so that the line reaches our parser as it was typed.
"""

from __future__ import annotations

from typing import Any, Iterable

import lldb

from pyunwind.commands.command import explain
from pyunwind.commands.completion import Value, argument_of, complete_value, letters_of, options_of
from pyunwind.commands.quoting import quoted
from pyunwind.commands.registry import COMMANDS, OTHER_NAMES, Command
from pyunwind.errors import INTERRUPTED, CommandError
from pyunwind_lldb_plugin.adapter import LldbDebugger
from pyunwind_lldb_plugin.ctrl_c import run_interruptibly
from pyunwind_lldb_plugin.tab import lldb_reply

# LLDB does not evaluate a backtick that opens in the middle of a word.
_OPENING = "x`"
_PROBE = "\\x 'a  \"b"
# LLDB completes no option that lacks a letter, and lists each letter. Terminals ignore these.
_UNSEEN = "\x01\x02\x03\x04\x06\x10\x12\x14\x15\x16\x17\x19\x1c\x1d\x1e\x1f\x7f\x11\x18\x1a"
_LONGEST_LINE = 1 << 20


class _Raw:
    """All that an LLDB before 19 can take."""

    command: Command[Any]

    def __init__(self, debugger: lldb.SBDebugger, _session: object) -> None:
        self._debugger = debugger

    def __call__(
        self,
        debugger: lldb.SBDebugger,
        arguments: Any,
        context: lldb.SBExecutionContext,
        result: lldb.SBCommandReturnObject,
    ) -> None:
        host = LldbDebugger(debugger, context, result)
        try:
            run_interruptibly(lambda: self._run(host, arguments))
        except (CommandError, KeyboardInterrupt) as error:
            if explain(error) == INTERRUPTED:
                result.Clear()  # LLDB has yet to print any of it
            result.SetError(explain(error))
        else:
            result.SetStatus(lldb.eReturnStatusSuccessFinishResult)

    def _run(self, debugger: LldbDebugger, arguments: Any) -> None:
        self.command.run(debugger, arguments)

    def get_short_help(self) -> str:
        return self.command.summary

    def get_long_help(self) -> str:
        return f"\n{self.command.help_text()}"

    # An empty line must not sample again. This takes any argument and looks at none: for a line
    # that is not UTF-8 LLDB passes a null pointer, which would crash a function written in Python.
    get_repeat_command = "".format


def _definition(value: Value | None) -> dict[str, Any]:
    """As much of a value as LLDB 19 can complete, which has no way to ask us."""
    if value is None:
        return {}
    if value.is_file:
        return {"value_type": lldb.eArgTypeFilename, "completion_type": lldb.eDiskFileCompletion}
    # Its own list of thread numbers is no use: it prints their names without escaping them.
    choices = {"enum_values": [[word, ""] for word in value.words]} if value.words else {}
    return {"value_type": lldb.eArgTypeValue, **choices}


class _Parsed(_Raw):
    def __init__(self, debugger: lldb.SBDebugger, session: object) -> None:
        super().__init__(debugger, session)
        self._options = options_of(self.command)
        self._letters = dict(zip((name for name in self._options if len(name) > 2), _UNSEEN))
        self._typed: dict[str, str] = {}

    def _run(self, debugger: LldbDebugger, arguments: Any) -> None:
        # There are several only if the user's own backtick has closed the quote.
        items: Iterable[Any] = map(arguments.GetItemAtIndex, range(arguments.GetSize()))
        try:
            first, *others = (item.GetStringValue(_LONGEST_LINE) for item in items)
        except (SystemError, UnicodeError):
            raise CommandError(
                "LLDB cannot pass on an argument that is not UTF-8.\n"
                "Rename the file, or give the thread's number."
            ) from None
        line = " ".join([first[1:], *map(quoted, others)]).lstrip()
        for name, letter in self._letters.items():  # as LLDB rewrites them in a user's alias
            line = line.replace(f"-{letter}", name)
        if line == _PROBE:
            debugger.write(line)
        else:
            super()._run(debugger, line)

    def get_options_definition(self) -> dict[str, Any]:
        letters = {**self._letters, **letters_of(self.command)}
        return {
            name[2:]: {"short_option": letter, "help": name, **_definition(self._options[name])}
            for name, letter in letters.items()
        }

    def get_args_definition(self) -> list[list[dict[str, Any]]]:
        kind = _definition(argument_of(self.command, 0)).get("value_type", lldb.eArgTypeValue)
        return [[{"arg_type": kind, "repeat": "star"}]]

    def option_parsing_started(self) -> None:
        self._typed = {}

    def set_option_value(self, _context: object, name: str, value: str) -> bool:
        self._typed[name] = value
        return True

    def handle_argument_completion(self, words: list[str], index: int, _cursor: int) -> Any:
        return self._complete(argument_of(self.command, index), "".join(words[index : index + 1]))

    def handle_option_argument_completion(self, name: str, _cursor: int) -> Any:
        return self._complete(self._options[f"--{name}"], self._typed.get(name, ""))

    def _complete(self, value: Value | None, typed: str) -> Any:
        process = self._debugger.GetSelectedTarget().GetProcess()
        thread = process.GetSelectedThread()
        context = lldb.SBExecutionContext(thread if thread.IsValid() else process)
        debugger = LldbDebugger(self._debugger, context, lldb.SBCommandReturnObject())
        place = self._typed.get("thread"), self._typed.get("frame")
        return lldb_reply(complete_value(value, debugger, typed, *place), typed)


def _class_path(base: type, command: Command[Any]) -> str:
    """LLDB finds a command's class by its name."""
    name = base.__name__ + command.name.replace("-", "_")
    globals()[name] = type(name, (base,), {"command": command})
    return f"{__name__}.{name}"


def _is_taken(debugger: lldb.SBDebugger, name: str) -> bool:
    """By a command or an alias. LLDB 14 has no direct way to ask about a script's command."""
    matches = lldb.SBStringList()
    debugger.GetCommandInterpreter().HandleCompletion(name, len(name), 0, -1, matches)
    return name in list(matches)[1:]  # the first is what they have in common


def register_commands(debugger: lldb.SBDebugger) -> None:
    def execute(line: str) -> str:
        result = lldb.SBCommandReturnObject()
        debugger.GetCommandInterpreter().HandleCommand(line, result)
        return result.GetOutput() or ""

    free = [command for command in OTHER_NAMES if not _is_taken(debugger, command.name)]
    commands: list[Any] = [*COMMANDS, *free]
    for command in commands:
        name = command.name
        execute(f"command script add -o --parsed --class {_class_path(_Parsed, command)} _{name}")
        execute(f"command alias {name} _{name} -- '{_OPENING}'")
        execute(f"command script delete _{name}")  # the alias keeps it alive, and unlisted
        if execute(f"{name} {_PROBE}").rstrip() != _PROBE:
            execute(f"command unalias {name}")
            debugger.HandleCommand(
                f"command script add --overwrite --class {_class_path(_Raw, command)} {name}"
            )
