# On a shared processor a running read keeps the target waiting, so --max-pause limits those too.
import os

from harness.session import Session
from harness.target import Target

os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
with Target("workloads.py", "steady") as target, Session() as session:
    session.attach(target)
    summary = session.json("py-sample --duration 1 --rate 4000 --max-pause 0.1 --json")
    # The 11 ms that are allowed pay for about 700 of the 4,000 ticks.
    assert summary["ticks"] < 3000, summary
