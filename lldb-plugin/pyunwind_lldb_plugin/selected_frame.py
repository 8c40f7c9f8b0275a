"""LLDB's selected frame."""

from __future__ import annotations

import lldb

from pyunwind.debugger import SelectedFrame

_MOVING_COMMANDS = ("frame select", "thread select")  # `up`, `down`, `f` and `t` run these


def _moves(debugger: lldb.SBDebugger) -> int:
    """LLDB keeps the events of a change to itself, but from 18 it counts each command's uses."""
    interpreter = debugger.GetCommandInterpreter()
    if not hasattr(interpreter, "GetStatistics"):
        return 0
    uses = interpreter.GetStatistics()
    return sum(uses.GetValueForKey(name).GetUnsignedIntegerValue() for name in _MOVING_COMMANDS)


def selected_frame(thread: lldb.SBThread) -> SelectedFrame:
    frame = thread.GetSelectedFrame()
    number = frame.GetFrameID() if frame.IsValid() else 0
    moves = _moves(thread.GetProcess().GetTarget().GetDebugger())
    # The Python frames of `py-set backtrace` follow the native frame that runs them.
    runner = number
    while runner and hasattr(frame, "IsSynthetic") and thread.GetFrameAtIndex(runner).IsSynthetic():
        runner -= 1
    return SelectedFrame(runner, moves, max(number - runner - 1, 0))


def select_frame(thread: lldb.SBThread, number: int) -> None:
    thread.SetSelectedFrame(number)
