# lldb-server cannot recognise its own stop signals in another PID namespace, and sends some twice.
# Those neither end a run, nor keep the target from running, nor are left pending.
# REQUIRES: namespaces
from types import SimpleNamespace

from harness.environments import UNSHARE, only_child
from harness.profiles import assert_runs_on, find_summary, sample, samples_in
from harness.session import Session
from harness.target import Target
from harness.target_safety import threads_awaiting_stop

with Target("busy.py", "crowd", wrapper=UNSHARE) as target, Session() as session:
    pid = only_child(target.pid)
    session.attach(SimpleNamespace(pid=pid))
    for options in ("--blocking", "--nonblocking"):
        summary, rows = sample(session, f"30 {options}")
        assert (summary["ticks"], summary["ended_by"]) == (30, "count"), summary
        assert samples_in(rows, "hot"), rows
        assert not threads_awaiting_stop(pid)

    session.break_at("getppid")
    target.send("getppid")
    summary = find_summary(session.run("py-sample 100000 --blocking --rate 100 --json"))
    assert summary["ended_by"] == "breakpoint", summary
    assert "getppid" in session.run("frame" if session.kind == "gdb" else "frame info")
    session.delete_breakpoints()
    assert_runs_on(session, target)
