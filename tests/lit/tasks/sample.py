# PYTHONS: 3.9 3.11 3.14t 3.15
"""py-sample --tasks puts the running task under those that await it."""

import os

from harness.profiles import sample, samples_in
from harness.session import Session
from harness.target import Target

os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # so that no tick has to find the target
with Target("busy_tasks.py") as target, Session() as session:
    session.attach(target)
    assert "--nonblocking" in session.fail("py-sample --tasks --nonblocking")
    assert "--mode wall" in session.fail("py-sample --waiting-tasks --mode gil")
    for option, naps in (("--tasks", 0), ("--waiting-tasks", 3)):
        summary, rows = sample(session, f"10 {option}")
        assert summary["stops"] < summary["ticks"] == 10, summary
        assert samples_in(rows, "hot") > 0, rows
        accepted = summary["ticks"] - sum(summary["rejected"].values())
        assert samples_in(rows, "nap") == naps * accepted, (summary, rows)
        for _, frames, _ in rows:
            names = [frame.split(" (")[0] for frame in frames]
            top = ["<task>", "main"]
            names = [name for name in names if not name.startswith("TaskGroup.")]
            if "hot" in names:
                assert names[:7] == [*top, "<task server>", "serve", "<task>", "crunch", "hot"]
            if "nap" in names:
                assert names == [*top, "<task idle>", "nap", "sleep"], names
    assert "--nonblocking" not in session.run("py-sample 3 --tasks --rate max")
