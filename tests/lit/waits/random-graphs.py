# In seeded random graphs of locks and joins, exactly the planned waits and deadlocks are found.
# PYTHONS: oldest 3.14t
# DEBUGGERS: gdb
from harness import matrix
from harness.launcher import Launcher
from harness.waits import assert_waits_match, stuck_target

GRAPHS = 40
launcher = Launcher()
launcher.debugger = None
for number in range(matrix.scale()):
    with stuck_target(f"{matrix.this_python()} {number}", GRAPHS, script="lock_graph.py") as target:
        assert any(len(cycle) > 1 for cycle in target.facts["deadlocks"])
        assert_waits_match(launcher.json("stack", "-p", target.pid), target.facts)
