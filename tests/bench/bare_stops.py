"""Runs inside a debugger: resumes and stops the target, and does nothing else.

The signal is sent before each resume, so no time goes on running the target or on another thread.
"""

import os
import signal


def cycle_gdb(count):
    import gdb

    pid = gdb.selected_inferior().pid
    gdb.execute("set suppress-cli-notifications on")
    for _ in range(count):
        os.kill(pid, signal.SIGINT)
        gdb.execute("continue", to_string=True)
    gdb.execute("set suppress-cli-notifications off")


def cycle_lldb(debugger, count):
    process = debugger.GetSelectedTarget().GetProcess()
    for _ in range(count):
        os.kill(process.GetProcessID(), signal.SIGINT)
        assert process.Continue().Success()
