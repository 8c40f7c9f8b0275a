# The README's first command builds, and shows both commands.
# PYTHONS: system
# DEBUGGERS: gdb
# MATRIX: whole
import os
import subprocess

from harness import matrix
from harness.process import WAIT_SECONDS, spawn

script = matrix.CHECKOUT / "tools/quickstart"
variables = {"PYUNWIND_BUILD": os.path.abspath("build")}
for debugger in ("gdb", "lldb"):  # in one test, so that they share the build
    process = spawn([script, debugger], None, variables, stdout=subprocess.PIPE)
    output = process.communicate(timeout=3 * WAIT_SECONDS)[0].decode()
    print(output)
    assert process.returncode == 0
    assert all(text in output for text in ("#0  main at ", '"shipper-0"', '"shipper-1"'))
    _, first_row, *rest = output.partition("hottest line")[2].splitlines()
    assert "is_prime" in first_row
    assert "2 threads waited in ship" in "".join(rest)
    # What ticks cost depends on the machine's load, so only a benchmark can judge that warning.
    assert not [line for line in rest if "Warning" in line and "--max-pause" not in line]
