# On generated programs, the library's line events are those of sys.settrace, and it sees the JIT.
# PYTHONS: supported
# DEBUGGERS: gdb
import os
import subprocess
from pathlib import Path

from harness import matrix

LIT = Path(__file__).resolve().parents[1]


def compare(programs, **environment):
    folders = [matrix.prefix() / "share/pyunwind", LIT / "harness"]
    command = [
        matrix.find_python(matrix.this_python()),
        "-B",
        LIT / "targets/line_events.py",
        *folders,
        str(programs),
    ]
    return int(subprocess.check_output(command, env={**os.environ, **environment}, timeout=120))


assert compare(10) > 3000
if matrix.this_python() in ("3.13", "3.14", "3.15"):
    compare(0, PYTHON_JIT="1")
