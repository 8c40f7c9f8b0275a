"""LLDB's selected frame."""

from __future__ import annotations

import lldb

from pyunwind.debugger import SelectedFrame


def selected_frame(thread: lldb.SBThread) -> SelectedFrame:
    frame = thread.GetSelectedFrame()
    return SelectedFrame(frame.GetFrameID() if frame.IsValid() else 0)


def select_frame(thread: lldb.SBThread, number: int) -> None:
    thread.SetSelectedFrame(number)
