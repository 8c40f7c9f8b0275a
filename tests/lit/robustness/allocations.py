# On real values and tasks too, a failed allocation at any point gives an error and leaks nothing.
# PYTHONS: oldest 3.11 3.14t newest
# DEBUGGERS: gdb
import subprocess

from harness import matrix
from harness.target import Target

with Target("medley.py") as target:
    program = matrix.prefix() / "core/tests/starve"
    output = subprocess.check_output([program, str(target.pid)], text=True)
print(output)
counts = {name: int(count) for name, count in map(str.split, output.splitlines())}
assert all(counts.values()), counts
assert "tasks" in counts, counts
