"""pyunwind for LLDB. Load it with: command script import PREFIX/share/pyunwind/pyunwind_lldb.py"""

from __future__ import annotations

import os
import sys

import lldb


def __lldb_init_module(debugger: lldb.SBDebugger, session: dict[str, object]) -> None:
    folder = os.path.dirname(os.path.realpath(__file__))
    if not os.path.isdir(os.path.join(folder, "pyunwind")):
        sys.stderr.write(
            "The rest of pyunwind is not beside this file.\n"
            "Load the one in share/pyunwind of a build or an install.\n"
        )
        sys.stderr.flush()
        return
    if folder not in sys.path:
        sys.path.insert(0, folder)
    import pyunwind_lldb_plugin.registration

    session["pyunwind_lldb_plugin"] = pyunwind_lldb_plugin  # where LLDB looks for classes
    pyunwind_lldb_plugin.registration.register_commands(debugger)
