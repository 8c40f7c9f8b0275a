"""Runs GDB's commands for their text."""

import gdb

from pyunwind.hosts.gdb_questions import GdbQuestions


def execute(command: str) -> str:
    return str(gdb.execute(command, to_string=True))


def ask(command: str) -> str:
    """What a command prints, or nothing if this target cannot answer it."""
    try:
        return execute(command)
    except (gdb.error, UnicodeError):
        return ""


QUESTIONS = GdbQuestions(ask)
