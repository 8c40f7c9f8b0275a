# Where the target's processor is out of reach, ticks are stops, and --max-pause lowers their rate.
# REQUIRES: two-processors
import os

from harness.session import Session
from harness.target import Target
from harness.terminal import Terminal

first, *others = os.sched_getaffinity(0)
with Target("workloads.py", "generators") as target:
    os.sched_setaffinity(target.pid, [first])
    os.sched_setaffinity(0, others)
    with Session() as session:
        session.attach(target)
        assert f"no preemption: the target runs on processor {first}" in session.run("py-info")
        summary = session.json("py-sample --duration 1 --max-pause 2 --json")
        assert summary["stops"] > 0 and summary["preemptions"] == 0, summary
        # A debt is repaid over the next eight ticks, so that much can be outstanding.
        mean_stop = summary["paused_seconds"] / summary["stops"]
        assert summary["paused_seconds"] < 0.02 + 0.02 * summary["seconds"] + 8 * mean_stop, summary
        assert any("--max-pause" in advice for advice in summary["advice"]), summary

        summary = session.json("py-sample 40 --blocking --json")
        assert not any("was lowered" in advice for advice in summary["advice"]), summary
        assert "from 0.01 to 100" in session.fail("py-sample --max-pause 0")
        session.detach()
    with Terminal() as terminal:
        terminal.attach(target)
        terminal.type("py-sample --until-stop --blocking --max-pause 1\n")
        terminal.expect("Lowering the rate")
        terminal.type("\x03")
        terminal.expect("Interrupted")
