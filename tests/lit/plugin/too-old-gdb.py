# A GDB that is too old, or whose Python is, loads the plugin in silence. Each command says why not.
# DEBUGGERS: gdb-8-py27 gdb-9 gdb-11-py37
import subprocess
import sys

from harness import matrix
from harness.dialects import DIALECTS
from harness.launcher import Launcher, tracer_of
from harness.process import WAIT_SECONDS
from harness.target import Target

sys.path.insert(0, str(matrix.prefix() / "share/pyunwind"))
from pyunwind.commands.registry import COMMANDS

CAUSE = {
    "gdb-8-py27": "it is release 8.3",
    "gdb-9": "it is release 9.2",
    "gdb-11-py37": "it embeds Python 3.7",
}[matrix.this_debugger()]


def printed(*commands):
    words = [word for command in commands for word in ("-ex", command)]
    argv = [matrix.find_debugger(matrix.this_debugger()), "-nx", "-batch", *words]
    ended = subprocess.run(argv, capture_output=True, text=True, timeout=WAIT_SECONDS)
    return ended.stdout + ended.stderr


[load] = DIALECTS["gdb"].load()
assert printed(load, load) == ""

# If this fails after you add a command, add its name in the GDB plugin's requirements.py.
refusal = (
    f"pyunwind cannot run in this GDB: {CAUSE}.\n"
    "Use GDB 10 or later, built with Python 3.8 or later.\n"
)
said = printed(load, *(f"{command.name} --json" for command in COMMANDS))
assert said == refusal * len(COMMANDS), said

with Target("service.py") as target:
    error = Launcher().fail("stack", "-p", target.pid)
    assert f"({CAUSE})" in error and "GDB 10" in error, error
    assert not tracer_of(target.pid)
