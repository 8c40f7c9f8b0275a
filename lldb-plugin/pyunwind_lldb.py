"""pyunwind for LLDB. Load it with: command script import PREFIX/share/pyunwind/pyunwind_lldb.py"""

from __future__ import annotations

import os
import sys

import lldb

if os.path.dirname(os.path.realpath(__file__)) not in sys.path:
    sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))

import pyunwind_lldb_commands


def __lldb_init_module(debugger: lldb.SBDebugger, session: dict[str, object]) -> None:
    session["pyunwind_lldb_commands"] = pyunwind_lldb_commands  # where LLDB looks for classes
    pyunwind_lldb_commands.register_commands(debugger)
