# The shell searches the heap while the process runs, and misses no greenlet that is made meanwhile.
# PYTHONS: greenlet-3.12 greenlet-3.14t
# DEBUGGERS: gdb
import json

from harness.launcher import Launcher
from harness.target import Target
from harness.task_readers import places

PARKED = 30
launcher = Launcher()
launcher.debugger = None
for way in "young", "collects":
    with Target("churning_greenlets.py", PARKED, way) as target:
        for _ in range(2):
            ended = launcher.attempt("stack", "-p", target.pid, "--tasks", "--json")
            document = json.loads(ended.output)
            assert document["tasks_problem"] is None, document["tasks_problem"]
            waiting = [task for task in document["tasks"] if "wait" in dict(places(task))]
            assert len(waiting) in (PARKED, PARKED + 1), len(waiting)
