"""Runs inside a debugger: resumes and stops the target, and does nothing else.

The signal is sent before each resume, so no time goes on running the target or on another thread.
"""

import os
import signal
import time


def _timed_cycles(seconds):
    count, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds or not count:
        count += 1
        yield
    print(f"milliseconds a cycle: {1000 * elapsed / count:.6f}")


def cycle_gdb(seconds):
    import gdb

    pid = gdb.selected_inferior().pid
    gdb.execute("set suppress-cli-notifications on")
    for _ in _timed_cycles(seconds):
        os.kill(pid, signal.SIGINT)
        gdb.execute("continue", to_string=True)
    gdb.execute("set suppress-cli-notifications off")


def cycle_lldb(debugger, seconds):
    process = debugger.GetSelectedTarget().GetProcess()
    for _ in _timed_cycles(seconds):
        os.kill(process.GetProcessID(), signal.SIGINT)
        assert process.Continue().Success()
