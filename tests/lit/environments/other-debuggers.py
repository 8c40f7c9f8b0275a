# The oldest and newest debuggers: a process, a core, and sampling.
# DEBUGGERS: gdb-10 gdb-18 lldb-14 lldb-21 lldb-22
from harness import matrix
from harness.environments import assert_races_leave_nothing, sample_busy
from harness.oracle import assert_stacks_match
from harness.profiles import assert_runs_on
from harness.session import Session
from harness.target import Target

with Session() as session:
    assert "no process or core" in session.fail("py-stack")
    with Target("busy.py") as target:
        session.attach(target)
        assert "direct, by" in session.run("py-info")
        assert sample_busy(session, 100)["stops"] < 100
        assert sample_busy(session, 20, "--blocking")["stops"] == 20
        assert session.json("py-sample 20 --blocking --json"), "no stop is announced"
        assert_runs_on(session, target)
    with Target("restless.py") as target:
        session.attach(target)
        assert_races_leave_nothing(session, target, 5)
        session.kill()
    with Target("shapes.py") as target:
        session.attach(target)
        assert_stacks_match(session, target)
        if matrix.this_debugger() != "lldb-14":  # which cannot save a heap
            core = session.write_core("core")
            session.kill()
            session.open_core(core, target.executable)
            assert_stacks_match(session, target)
