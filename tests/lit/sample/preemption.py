# The default preempts code that cannot be read as it runs, and gives exact stacks of it. How many
# ticks become stops depends on the machine's load, so `sampling.py distance` measures that.
# PYTHONS: supported
# DEBUGGERS: gdb
import os

from harness.possible import PossibleStacks, read_folded
from harness.session import Session
from harness.target import Target

with Session() as session:
    for workload in ("coroutines", "recursion"):
        possible = PossibleStacks("workloads.py", workload)
        with Target("workloads.py", workload) as target:
            session.attach(target)
            before = os.sched_getscheduler(target.pid), os.sched_getaffinity(target.pid)
            summary = session.json("py-sample 1000 --rate 5000 --json -o p.folded")
            stacks = read_folded("p.folded")
            assert summary["preemptions"] > 0 and len(stacks) > 1, summary
            assert sum(stacks.values()) + sum(summary["rejected"].values()) == 1000, summary
            for frames in stacks:
                possible.check(frames)
            assert (os.sched_getscheduler(target.pid), os.sched_getaffinity(target.pid)) == before
            session.kill()
    assert os.sched_getscheduler(session.process.pid) == os.SCHED_OTHER
