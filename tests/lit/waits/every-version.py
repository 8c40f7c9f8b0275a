# On every version, the shell shows each thread's wait as the thread itself announced it.
# PYTHONS: supported
# DEBUGGERS: gdb
from harness.launcher import Launcher
from harness.waits import assert_waits_match, stuck_target

launcher = Launcher()
launcher.debugger = None
for scene in ((), ("gil",), ("fork",), ("shutdown",)):
    with stuck_target(*scene, environment={"PYTHON_GIL": "1"} if "gil" in scene else {}) as target:
        assert_waits_match(launcher.json("stack", "-p", target.facts["pid"]), target.facts)
