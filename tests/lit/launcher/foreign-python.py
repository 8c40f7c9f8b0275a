# LLDB uses its own standard library, though another build of its Python comes first on PATH.
# DEBUGGERS: lldb-21
import os
import sys
from pathlib import Path

from harness import matrix
from harness.launcher import Launcher
from harness.target import Target

prefix = Path(matrix.find_debugger(matrix.this_debugger())).parents[1]
other = Path("other").resolve()
for landmark in prefix.glob("lib/python3.*/os.py"):
    library = other / landmark.parent.relative_to(prefix)
    (library / "lib-dynload").mkdir(parents=True)
    (library / "os.py").touch()
assert other.is_dir()
(other / "bin").mkdir()
(other / "bin/python3").write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
(other / "bin/python3").chmod(0o755)

launcher = Launcher()
launcher.environment["PATH"] = f"{other / 'bin'}{os.pathsep}{launcher.environment['PATH']}"
with Target("service.py") as target:
    launcher.assert_stacks_match(target, "-p", target.pid)
