# A breakpoint, a signal or an exit ends the run, and the profile so far is kept.
from harness.profiles import assert_busy_profile, find_summary
from harness.session import Session
from harness.target import Target


def sample_until(order, policy):
    target.send(order)
    summary = find_summary(session.run(f"py-sample --duration 1000 {policy} --json -o p.folded"))
    assert_busy_profile(summary, "p.folded")
    return summary["ended_by"]


for policy in ("", "--blocking"):
    with Target("busy.py") as target, Session() as session:
        target.send("answer")
        target.receive()  # so it is past its own call of getppid()
        session.attach(target)
        session.break_at("getppid")
        assert sample_until("getppid", policy) == "breakpoint"
        assert "getppid" in session.run("bt 1")
        assert session.json("py-stack --json")["threads"][0]["frames"][0]["function"] == "main"

        assert sample_until("signal", policy) == "signal"
        assert "raise_signal" in session.run("py-stack")

        assert sample_until("exit", policy) == "exit"
        assert target.receive() == {"signalled": True}, "the signal was still delivered"
        assert "no process" in session.fail("py-stack")
