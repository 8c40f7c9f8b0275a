# gdbserver stops a target with SIGINT to its group. Where that would hang, or hit other processes,
# py-sample declines and py-stack still works.
# DEBUGGERS: gdb gdb-10
from harness.places import served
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
