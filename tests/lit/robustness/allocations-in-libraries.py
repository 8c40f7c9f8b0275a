# A failed allocation gives an error and leaks nothing, as greenlets, trio's tasks and the waits
# of asyncio's are read.
# PYTHONS: greenlet-3.12 fastapi-3.14
# DEBUGGERS: gdb
import subprocess

from harness import matrix
from harness.target import Target

HAS_GREENLET = matrix.this_python() in matrix.GROUPS["greenlet"]
with Target("greenlets_and_trio.py" if HAS_GREENLET else "stuck_tasks.py") as target:
    program = matrix.prefix() / "core/tests/starve"
    output = subprocess.check_output([program, str(target.pid), "tasks"], text=True)
print(output)
counts = {name: int(count) for name, count in map(str.split, output.splitlines())}
assert counts.keys() == {"tasks", "search", "task-samples"}, counts
assert counts["tasks"] and counts["task-samples"] and (counts["search"] or not HAS_GREENLET), counts
