# The launcher runs under whichever python3 is first on PATH. conda-forge's lack parts of `os`.
# DEBUGGERS: gdb
# PYTHONS: oldest newest
import gzip
import os
from pathlib import Path

from harness.launcher import Launcher
from harness.session import Session
from harness.target import Target

launcher = Launcher()
with Target("named.py") as target:
    folder = os.path.dirname(target.executable)
    launcher.environment["PATH"] = os.pathsep.join([folder, os.environ["PATH"]])
    launcher.assert_stacks_match(target, "-p", target.pid)
    assert launcher.json("sample", "-p", target.pid, "5", "-o", "p.tach")["ticks"] == 5
    assert "park" in launcher.run("profile", "p.tach")
    with Session() as session:
        session.attach(target)
        core = session.write_core("core")
    Path("core.gz").write_bytes(gzip.compress(core.read_bytes(), 1))
    launcher.assert_stacks_match(target, "core.gz")
