# gdbserver stops a target with SIGINT to its group. Where that would hang, or hit other processes,
# py-sample declines and py-stack still works.
# DEBUGGERS: gdb gdb-10
import os
import signal
from types import SimpleNamespace

from harness.environments import only_child, served
from harness.session import Session
from harness.target import Target

# The child ends when its input does, with the target.
WITH_CHILD = ["bash", "-c", 'exec 9> >(exec cat); exec "$@"', "bash"]

for arguments, wrapper, cause in (
    (["block-sigint"], [], "blocks SIGINT"),
    ([], WITH_CHILD, "other processes of its group"),
):
    target = Target("busy.py", *arguments, wrapper=wrapper)
    with target, Session() as session, served(session, target):
        assert cause in session.fail("py-sample 5")
        assert len(session.json("py-stack all --json")["threads"]) == 2
        session.detach()

with Target("busy.py", wrapper=["bash", "-c", '"$@"; true', "bash"]) as shell:
    child = SimpleNamespace(pid=only_child(shell.process.pid))
    try:
        with Session() as session, served(session, child):
            assert "does not lead a process group" in session.fail("py-sample 5")
            session.detach()
    finally:
        os.kill(child.pid, signal.SIGKILL)
