# With no debugger, the stacks of a live process equal the interpreter's own view.
# PYTHONS: supported system
# DEBUGGERS: gdb
from harness.launcher import Launcher
from harness.target import Target

launcher = Launcher()
launcher.debugger = None
with Target("shapes.py") as target:
    target.wait_until_paused()
    launcher.assert_stacks_match(target, "-p", target.pid)

with Target("busy.py") as target:
    summary = launcher.json("sample", "-p", target.pid, "30", "--blocking")
    assert [summary[key] for key in ("pid", "ticks", "stops")] == [target.pid, 30, 30], summary
    assert summary["samples"] + sum(summary["rejected"].values()) == 60, summary
