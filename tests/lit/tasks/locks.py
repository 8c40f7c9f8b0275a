# Holders and deadlocks agree with asyncio, on each layout of tasks and under uvloop. Left to run,
# just the scenes that were called deadlocks stay stuck.
# PYTHONS: 3.8 fastapi 3.10.0 3.12 3.13 3.14t 3.15
# DEBUGGERS: gdb
from harness.launcher import Launcher
from harness.target import Target
from harness.task_locks import assert_locks_match, scenes_with

launcher = Launcher()
launcher.debugger = None
with Target("task_locks.py") as target:
    target.receive()
    words = "stack", "-p", target.pid, "--tasks"
    assert_locks_match(launcher.run(*words), launcher.json(*words), target.facts)
with Target("task_locks.py", "prove") as target:
    assert set(target.facts["stuck"]) == scenes_with("deadlock", target.facts), target.facts
