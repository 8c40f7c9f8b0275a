# Both commands work through gdbserver and lldb-server, and leave the target unharmed.
# DEBUGGERS: gdb lldb gdb-10
from harness.environments import assert_races_leave_nothing, sample_busy, served
from harness.oracle import assert_stacks_match
from harness.profiles import assert_runs_on
from harness.session import Session
from harness.target import Target

with Target("service.py") as target, Session() as session, served(session, target):
    assert "through the debugger" in session.run("py-info")
    assert_stacks_match(session, target)
    session.detach()

with Target("busy.py") as target, Session() as session, served(session, target):
    assert sample_busy(session, 5, "--rate 20")["stops"] == 5
    assert_runs_on(session, target)

with Target("restless.py") as target, Session() as session, served(session, target):
    assert_races_leave_nothing(session, target, 25 if session.kind == "gdb" else 4, is_remote=True)
    session.detach()
