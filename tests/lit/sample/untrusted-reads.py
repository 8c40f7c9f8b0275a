# Where generators switch quickly, the default stops the target, and --nonblocking warns.
# REQUIRES: two-processors
import os

from harness.profiles import sample
from harness.session import Session
from harness.target import Target

with Target("workloads.py", "generators") as target, Session() as session:
    session.attach(target)
    # Reads race with the target only while the two run at once.
    first, *others = os.sched_getaffinity(0)
    os.sched_setaffinity(target.pid, [first])
    os.sched_setaffinity(session.process.pid, others)

    text = session.run("py-sample 30000 --rate max --nonblocking")
    assert "may be skewed" in text and "leave out --nonblocking" in text
    assert "that failed the checks" in text and "paused" not in text

    summary, _ = sample(session, "80 --rate 200")
    assert summary["stops"] > 5 and summary["samples"] > 40, summary
