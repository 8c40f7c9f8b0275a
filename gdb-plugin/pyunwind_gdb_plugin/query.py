"""Runs GDB's commands for their text."""

from __future__ import annotations

import gdb

from pyunwind_gdb_plugin.questions import GdbQuestions


def execute(command: str) -> str:
    return str(gdb.execute(command, to_string=True))


def ask(command: str) -> str:
    """What a command prints, or nothing if this target cannot answer it."""
    try:
        return execute(command)
    except (gdb.error, UnicodeError):
        return ""


def setting(name: str) -> object:
    """Its value, or None if this GDB is too old to have it."""
    try:
        return gdb.parameter(name)
    except RuntimeError:
        return None


QUESTIONS = GdbQuestions(ask)
