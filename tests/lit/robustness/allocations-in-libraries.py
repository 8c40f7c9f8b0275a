# A failed allocation gives an error and leaks nothing, as greenlets and trio's tasks are read.
# PYTHONS: greenlet-3.12
# DEBUGGERS: gdb
import subprocess

from harness import matrix
from harness.target import Target

with Target("greenlets_and_trio.py") as target:
    program = matrix.prefix() / "core/tests/starve"
    output = subprocess.check_output([program, str(target.pid), "tasks"], text=True)
print(output)
counts = {name: int(count) for name, count in map(str.split, output.splitlines())}
assert counts.keys() == {"tasks", "search", "task-samples"} and all(counts.values()), counts
