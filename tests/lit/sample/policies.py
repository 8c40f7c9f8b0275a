# The default makes no stop on a steady program, and a run with heavy pauses names the cure.
# PYTHONS: oldest newest
import os

from harness.profiles import sample
from harness.session import Session
from harness.target import Target

os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # so that no tick has to find the target
with Target("workloads.py", "steady") as target, Session() as session:
    session.attach(target)
    summary, _ = sample(session, "300 --rate 1000")
    assert (summary["stops"], summary["advice"]) == (0, []), summary

    text = session.run("py-sample 20 --blocking --rate max")
    assert "20 stops paused the target" in text and " Hz)" in text
    assert "lower --rate, or set --max-pause" in text
