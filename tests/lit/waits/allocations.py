# While waits are read, a failed allocation at any point gives an error and leaks nothing.
# PYTHONS: 3.13
# DEBUGGERS: gdb
import subprocess

from harness import matrix
from harness.waits import stuck_target

with stuck_target("plain_locks", "cycles", "futures", "imports") as target:
    program = matrix.prefix() / "core/tests/starve"
    output = subprocess.check_output([program, str(target.pid), "waits"], text=True)
print(output)
assert output.startswith("waits ") and int(output.split()[1]) > 0, output
