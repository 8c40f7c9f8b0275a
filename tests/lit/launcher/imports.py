# PYTHONS: system
# DEBUGGERS: gdb
"""Imports are most of the time that `stack` takes, so it must do without the slow ones."""

import subprocess
import sys

from harness import matrix
from harness.target import Target

SLOW = {"ast", "dataclasses", "pathlib", "shutil", "subprocess", "tempfile", "traceback"}
OF_OTHER_COMMANDS = {"pyunwind.formats", "pyunwind.expressions", "pyunwind.binding.sampler"}

with Target("named.py") as target:
    command = [matrix.prefix() / "bin/pyunwind", "stack", "-p", str(target.pid)]
    for options in ([], ["--json"]):
        line = [sys.executable, "-ISB", "-X", "importtime", *command, *options]
        ended = subprocess.run(line, capture_output=True, text=True, check=True)
        imported = {row.rpartition("|")[2].strip() for row in ended.stderr.splitlines()}
        assert "park" in ended.stdout and "ctypes" in imported, ended
        assert not imported & (SLOW | OF_OTHER_COMMANDS), imported & (SLOW | OF_OTHER_COMMANDS)
