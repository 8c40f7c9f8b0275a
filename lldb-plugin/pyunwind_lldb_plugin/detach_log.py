"""Hears of a detach through LLDB's API, as by an IDE, which passes no command's hook.

LLDB tells no one beforehand, except its log. So while we have watchpoints, one category of the log
goes to a callback. That belongs to a debugger of our own, or the user's logs would all go there.
"""

from __future__ import annotations

from typing import Callable

import lldb

_CHANNEL, _CATEGORY = "gdb-remote", "process"
_BEFORE, _AFTER = "ProcessGDBRemote::DoDetach(keep_stopped", "ProcessGDBRemote::DoDetach() "


class DetachLog:
    def __init__(self, before: Callable[[], None], after: Callable[[], None]) -> None:
        """Both are called on the thread that detaches. The log does not name the process."""
        self._before, self._after = before, after
        self._debugger: lldb.SBDebugger | None = None
        self._is_on = False

    def turn(self, on: bool) -> None:
        if on == self._is_on:
            return
        self._is_on = on
        if self._debugger is None:
            self._debugger = lldb.SBDebugger.Create(False)
            self._debugger.SetLoggingCallback(self._on_line)
        if on:
            self._debugger.EnableLog(_CHANNEL, [_CATEGORY])
        else:
            command, result = f"log disable {_CHANNEL} {_CATEGORY}", lldb.SBCommandReturnObject()
            self._debugger.GetCommandInterpreter().HandleCommand(command, result)

    def _on_line(self, line: str) -> None:
        if _BEFORE in line:
            self._before()
        elif _AFTER in line:
            self._after()
