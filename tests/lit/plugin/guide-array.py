"""The guide's search for a bad array element prints what it says, but for paths."""

# PYTHONS: numpy-2
# REQUIRES: kernel-cores
import os
import re
import resource
import signal
import subprocess
from pathlib import Path

from harness import matrix
from harness.extensions import build_extension
from harness.process import WAIT_SECONDS
from harness.session import Session
from harness.target import SMALL_HEAPS

GUIDE = (matrix.CHECKOUT / "docs/guide.md").read_text()
[TRANSCRIPT] = re.findall(r"```\n(\(gdb\) print i\n.*?)```", GUIDE, re.DOTALL)
EXAMPLES = matrix.CHECKOUT / "examples"
# LLDB 19 cannot unwind through conda-forge's DWARF, and py-frame then says so.
NOTE = r" +\[the native frame that runs it is not known.*\n"

python = matrix.find_python(matrix.this_python())
environment = {**os.environ, **SMALL_HEAPS, **build_extension(EXAMPLES / "tally.c", "-g")}
soft, most = resource.getrlimit(resource.RLIMIT_CORE)
before = set(Path().iterdir())
resource.setrlimit(resource.RLIMIT_CORE, (most, most))
command = [python, EXAMPLES / "histogram.py"]
crash = subprocess.run(command, env=environment, timeout=WAIT_SECONDS, check=False)
resource.setrlimit(resource.RLIMIT_CORE, (soft, most))
assert crash.returncode == -signal.SIGSEGV
[core] = set(Path().iterdir()) - before

with Session(dwarf=True) as session:
    session.open_core(core.resolve(), python)
    for step in TRANSCRIPT.split("(gdb) ")[1:]:
        typed, shown = step.split("\n", 1)
        actual = session.run(typed).replace(str(EXAMPLES), "...")
        if session.kind == "lldb":
            actual = re.sub(NOTE, "", actual).replace("(size_t) ", "$1 = ")
        assert actual == shown, f"The guide differs from:\n{actual}"
core.unlink()
