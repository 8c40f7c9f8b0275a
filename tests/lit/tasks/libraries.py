# In the shell, parked greenlets and trio's tasks agree with each library's own view.
# PYTHONS: greenlet 3.13 3.15
# DEBUGGERS: gdb
# NEEDS: greenlet-3.14
# REQUIRES: kernel-cores
from functools import partial

from harness import matrix
from harness.launcher import Launcher
from harness.target import Target
from harness.task_readers import (
    assert_greenlets_match,
    assert_trio_matches,
    build_greenlet,
    in_shell,
)

launcher = Launcher()
launcher.debugger = None
has_greenlet = matrix.this_python() in matrix.GROUPS["greenlet"]
assert_greenlets_match(partial(in_shell, launcher), None if has_greenlet else build_greenlet())
assert_trio_matches(partial(in_shell, launcher))

if matrix.this_python() == "greenlet-3.12":  # a running task that has switched to a greenlet
    with Target("greenlets_and_trio.py") as target:
        tasks = launcher.json("stack", "-p", target.pid, "--tasks")["tasks"]
    [running] = [task for task in tasks if task["running"]]
    assert [frame["function"] for frame in running["frames"]] == ["main"], running
