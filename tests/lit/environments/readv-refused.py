# Where process_vm_readv is refused, the direct reader uses /proc/PID/mem, and py-info says so.
from harness.environments import sample_busy
from harness.profiles import assert_runs_on
from harness.session import Session
from harness.target import Target, compile_c

with Target("busy.py") as target, Session(wrapper=[compile_c("refuse_readv.c")]) as session:
    session.attach(target)
    assert "direct, by /proc/PID/mem, as process_vm_readv is refused" in session.run("py-info")
    assert sample_busy(session, 100)["stops"] < 100
    assert_runs_on(session, target)
