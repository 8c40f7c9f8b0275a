# In a PID namespace a mutex records other ids than this host's, and its owner is still found.
# DEBUGGERS: gdb
# REQUIRES: namespaces
from pathlib import Path

from harness.environments import UNSHARE
from harness.launcher import Launcher
from harness.process import wait_until_still
from harness.target import Target
from harness.waits import assert_waits_match

launcher = Launcher()
launcher.debugger = None
with Target("waits.py", "mutexes", "cycles", wrapper=UNSHARE) as target:
    pid = int(Path(f"/proc/{target.pid}/task/{target.pid}/children").read_text())
    wait_until_still(pid)
    assert_waits_match(launcher.json("stack", "-p", pid), target.facts)
