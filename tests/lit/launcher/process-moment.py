# The stacks and values of a busy process are of one moment, also if another tracer has it.
# PYTHONS: oldest newest 3.14.0t
# DEBUGGERS: gdb
import ctypes
import os

from harness import matrix
from harness.launcher import Launcher, tracer_of
from harness.target import Target

PTRACE_SEIZE, WAIT_FOR_ALL = 0x4206, 0x40000000
launcher = Launcher()
launcher.debugger = None


def count_checked_frames():
    count = 0
    for thread in launcher.json("stack", "-p", target.pid, "--locals")["threads"]:
        frames = [each for each in thread["frames"] if each["function"] == "descend"]
        # The innermost may be giving up its variables.
        values = [each["locals"] for each in frames[1:]]
        if values:
            [label] = {each["label"] for each in values}
            deepest = 20 + int(label.strip("'").split()[1]) % 37
            depths = [int(each["depth"]) for each in reversed(values)]
            assert depths == list(range(deepest, deepest - len(values), -1)), (label, depths)
        count += len(values)
    return count


with Target("descents.py") as target:
    assert sum(count_checked_frames() for _ in range(4 * matrix.scale()))

    tids = [int(tid) for tid in os.listdir(f"/proc/{target.pid}/task")]
    try:
        for tid in tids:
            assert ctypes.CDLL(None).ptrace(PTRACE_SEIZE, tid, None, None) == 0
        assert launcher.json("sample", "-p", target.pid, "50")["samples"]
        assert "already traced" in launcher.fail("sample", "-p", target.pid, "--blocking")
        if not matrix.this_python().endswith("t"):  # which has two threads to hold at once
            count_checked_frames()
        assert tracer_of(target.pid) == os.getpid()
    finally:  # only their tracer can reap the other threads
        target.process.kill()
        for tid in set(tids) - {target.pid}:
            os.waitpid(tid, WAIT_FOR_ALL)
