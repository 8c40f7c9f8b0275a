# Whatever a version's compiler makes of a file, no line of it is taken for a changed one.
# PYTHONS: supported
# DEBUGGERS: gdb
import os
import subprocess

from harness import matrix
from harness.target import TARGETS

MODULES = ["asyncio/tasks.py", "dataclasses.py", "contextlib.py", "traceback.py"]

subprocess.run(
    [matrix.find_python(matrix.this_python()), "-B", TARGETS / "unchanged_sources.py", *MODULES],
    env={**os.environ, "PYTHONPATH": str(matrix.CHECKOUT / "core/python")},
    check=True,
)
