# With no debugger, a process in a PID namespace of its own shows with this host's thread ids.
# PYTHONS: oldest newest
# DEBUGGERS: gdb
# REQUIRES: namespaces
import os
from pathlib import Path

from harness.environments import UNSHARE
from harness.launcher import Launcher
from harness.target import Target

launcher = Launcher()
launcher.debugger = None
with Target("busy.py", wrapper=UNSHARE) as target:
    pid = int(Path(f"/proc/{target.pid}/task/{target.pid}/children").read_text())
    tids = [int(tid) for tid in os.listdir(f"/proc/{pid}/task")]
    threads = launcher.json("stack", "-p", pid)["threads"]
    assert [(each["tid"], each["name"]) for each in threads] == [
        *zip(tids, ("MainThread", "idler"))
    ]
    summary = launcher.json("sample", "-p", pid, "20", "--blocking", "--thread", "1")
    assert (summary["stops"], summary["samples"] + sum(summary["rejected"].values())) == (20, 20)
