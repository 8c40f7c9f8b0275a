# The default makes no stop on a steady program, and a run with heavy pauses names the cure.
# PYTHONS: 3.11 newest
from harness.profiles import sample
from harness.session import Session
from harness.target import Target

with Target("workloads.py", "steady") as target, Session() as session:
    session.attach(target)
    summary, _ = sample(session, "300")
    assert (summary["stops"], summary["paused_seconds"], summary["advice"]) == (0, 0, [])

    text = session.run("py-sample 20 --blocking --rate max")
    assert "20 stops paused the target" in text and " Hz)" in text
    assert "lower --rate, or use --nonblocking" in text
