# The build without the direct reader runs both commands through the debugger.
import os

from harness import matrix
from harness.environments import assert_races_leave_nothing, sample_busy
from harness.oracle import assert_stacks_match
from harness.profiles import assert_runs_on
from harness.session import Session
from harness.target import Target

os.environ["PYUNWIND_TEST_PREFIX"] = str(matrix.prefix() / "portable")

with Session() as session:
    with Target("service.py") as target:
        session.attach(target)
        assert "through the debugger (this build" in session.run("py-info")
        assert "Sampling: stops only" in session.run("py-info")
        assert_stacks_match(session, target)
        session.detach()
    with Target("busy.py", "block-sigint") as target:
        session.attach(target)
        assert sample_busy(session, 20)["stops"] == 20
        assert session.json("py-sample 20 --rate 20000 --json"), "no stop is announced"
        assert_runs_on(session, target)
    with Target("restless.py") as target:
        session.attach(target)
        assert_races_leave_nothing(session, target, 60 if session.kind == "gdb" else 10)
        session.kill()
