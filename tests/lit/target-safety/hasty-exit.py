# The first thread to resume ends the process. The debugger must know that, and end cleanly.
# DEBUGGERS: gdb lldb gdb-18 lldb-21
from harness.profiles import find_summary
from harness.session import Session
from harness.target import Target

for policy in ("", "--blocking"):
    with Target("hasty.py") as target, Session() as session:
        session.attach(target)
        target.send("exit")
        summary = find_summary(session.run(f"py-sample --until-stop {policy} --json"))
        assert summary["ended_by"] == "exit", summary
        is_lost = session.kind == "lldb" and summary["detail"] is None  # as LLDB may have it
        assert summary["detail"] == "status 7" or is_lost, summary
        assert "no process" in session.fail("py-stack")
        assert target.process.wait() == 7
