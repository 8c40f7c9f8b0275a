"""Runs inside a debugger: resumes and stops the target, and does nothing else.

With `pending`, the signal is sent before each resume, so the target never runs and each stop is at
the same instruction. Otherwise another process sends it as soon as it sees the target running.
"""

import contextlib
import os
import signal
import subprocess
import time

SENDER = """
import os, signal, sys, time
pid = int(sys.argv[1])
stat = os.open(f"/proc/{pid}/stat", os.O_RDONLY)
while os.read(0, 1):
    while os.pread(stat, 256, 0).rpartition(b") ")[2].startswith(b"t"):
        time.sleep(1e-5)
    os.kill(pid, signal.SIGINT)
"""


def _timed_cycles(pid, seconds, pending):
    command = ["/usr/bin/python3", "-I", "-c", SENDER, str(pid)]
    with contextlib.closing(subprocess.Popen(command, stdin=subprocess.PIPE).stdin) as sender:
        count, start = -1, time.perf_counter()
        while count < 1 or (elapsed := time.perf_counter() - start) < seconds:
            if pending:
                os.kill(pid, signal.SIGINT)
            else:
                os.write(sender.fileno(), b".")
            yield
            count += 1
            if count == 0:  # the first cycle waits for the sender to start
                start = time.perf_counter()
    print(f"milliseconds a cycle: {1000 * elapsed / count:.6f}")


def cycle_gdb(seconds, pending):
    import gdb

    gdb.execute("set suppress-cli-notifications on")
    for _ in _timed_cycles(gdb.selected_inferior().pid, seconds, pending):
        gdb.execute("continue", to_string=True)
    gdb.execute("set suppress-cli-notifications off")


def cycle_lldb(debugger, seconds, pending):
    process = debugger.GetSelectedTarget().GetProcess()
    for _ in _timed_cycles(process.GetProcessID(), seconds, pending):
        assert process.Continue().Success()
